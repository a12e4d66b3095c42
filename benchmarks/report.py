"""What a topic is given and what it returns, and how that becomes a page of the manual."""

import os
import platform
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path

from benchmarks.harness import Measurement


@dataclass(frozen=True)
class Options:
    """`data` is a folder of outside tables, if given; `peer_python` has PyNormaliz and pplpy; `cap` is for peers.

    `release` is the command of an earlier release, if given.
    """

    data: Path | None
    peer_python: str
    cap: float
    release: Path | None = None


@dataclass(frozen=True)
class Section:
    """A table with its method. `ratios` holds how many times faster than the peer each case is, for the plot."""

    title: str
    method: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    ratios: dict[str, float] = field(default_factory=dict)


def speedup(ours: Measurement, peer: Measurement) -> str:
    """The ratio of CPU times; a lower bound if the peer was stopped."""
    if not ours.finished:
        return "not finished"
    ratio = peer.cpu / ours.cpu
    return ("" if peer.finished else "> ") + (f"{ratio:,.0f}×" if ratio >= 10 else f"{ratio:.2g}×")


def hardware() -> str:
    """The machine and the versions that matter."""
    info = Path("/proc/cpuinfo")
    named = info.read_text().partition("model name")[2].split("\n")[0].strip("\t :") if info.exists() else ""
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numba", "python-flint", "highspy", "pycddlib"))
    return (
        f"{named or platform.machine()}, {os.cpu_count()} cores, {platform.system()}; "
        f"Python {platform.python_version()}, {libraries}"
    )


def page(title: str, command: str, sections: Sequence[Section], plot: str | None) -> str:
    """A topic's page, in Markdown."""
    lines = [f"# {title}", "", f"Written by `{command}` on {hardware()}."]
    lines += ["See [the method](../benchmarks.md#method).", *(["", f"![Speed against the peers]({plot})"] * bool(plot))]
    for section in sections:
        lines += ["", f"## {section.title}", "", section.method, ""]
        for row in (section.header, ["---"] * len(section.header), *section.rows):
            lines.append("| " + " | ".join(str(entry).replace("|", r"\|") for entry in row) + " |")
    return "\n".join(lines) + "\n"


def draw(ratios: dict[str, float], path: Path) -> None:
    """A bar for each case, on a logarithmic axis; a bar to the left of 1 is a win for the peer."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7.5, 0.9 + 0.28 * len(ratios)), layout="constrained")
    axes = figure.subplots()
    colours = ["tab:blue" if ratio >= 1 else "tab:red" for ratio in ratios.values()]
    axes.barh(list(ratios), [ratio - 1 for ratio in ratios.values()], left=1, color=colours)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set(xscale="log", xlabel="peer's CPU time / polyface's\n(at least, where the peer was stopped)")
    axes.invert_yaxis()
    figure.savefig(path, dpi=100)
