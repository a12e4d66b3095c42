"""Reading a file of case rows, as it grows."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.harness import measure
from benchmarks.report import Options, Section

LABELS = np.array(["never", "sometimes", "often"])


def read(path: str):
    from polyface.tables.reading import read_table

    return lambda: read_table(path).total


def run(options: Options) -> list[Section]:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "cases.csv")
        for size in (10**4, 10**5, 10**6):
            cases = LABELS[np.random.default_rng(0).integers(3, size=(size, 10))].tolist()
            path.write_text("\n".join(map(",".join, ["abcdefghij", *cases])))
            ours = measure(read, str(path))
            assert ours.result == size
            rows.append([f"{size:,}", f"{path.stat().st_size / 2**20:.1f} MB", ours, f"{ours.megabytes:.0f} MB"])
    method = "`read_table` on a CSV file of random cases, with ten variables of three levels."
    return [Section("One row per case", method, ["rows", "file", "time", "peak memory"], rows)]
