"""Tables that ship with the package."""

from pathlib import Path

from polyface.errors import unknown_name
from polyface.runtime.files import PathLike
from polyface.tables.table import Table

_FOLDER = Path(__file__).with_name("data")

CREDITS = {
    "titanic": "The 2,201 people aboard the Titanic, from the British Board of Trade's report of 1912, "
    "as tabulated by Dawson (1995), Journal of Statistics Education 3(3), and in R's datasets package.",
}


def resolved(path: PathLike) -> PathLike:
    """The CSV file of a built-in table, for a text such as ``example:titanic``; any other path is left as it is."""
    if not (isinstance(path, str) and path.startswith("example:")):
        return path
    if (name := path.removeprefix("example:")) not in CREDITS:
        raise unknown_name("example", name, CREDITS)
    return _FOLDER / f"{name}.csv"


def example_table(name: str = "titanic") -> Table:
    """Load a table that ships with the package.

    Parameters
    ----------
    name
        The table's name. The only one is ``"titanic"``: the 2,201 people aboard, as tabulated by Dawson (1995).

    Returns
    -------
    Table

    Examples
    --------
    >>> example_table("titanic")
    <Table: Class (4) × Sex (2) × Age (2) × Survived (2), 24 occupied cells>
    """
    from polyface.tables.reading import read_table

    return read_table(f"example:{name}")
