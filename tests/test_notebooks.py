from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = sorted(Path(__file__).parent.parent.glob("notebooks/*.ipynb"))


def kinds_of_output(notebook):
    return [
        {kind for output in cell.get("outputs", []) for kind in output.get("data", ["stream"])}
        for cell in notebook.cells
    ]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs_and_is_stored_with_its_pictures(path, tmp_path):
    stored = nbformat.read(path, as_version=4)
    fresh = NotebookClient(nbformat.read(path, as_version=4), resources={"metadata": {"path": tmp_path}}).execute()
    assert any("image/png" in kinds for kinds in kinds_of_output(stored))
    # A first run may also warn, for instance that matplotlib is building its font cache.
    assert all(old <= new for old, new in zip(kinds_of_output(stored), kinds_of_output(fresh), strict=True))
