"""PORTA's .poi and .ieq files.

References
----------
Christof and Löbel, PORTA: the file INFO, "General file format".
"""

import re
from collections.abc import Iterator

import numpy as np

from polyface import exact, limits
from polyface.errors import InputError
from polyface.geometry.polyhedron import Polyhedron
from polyface.io.file_contents import Contents, Numbers, checked_dimension, point_words, row_words
from polyface.notation import text

_SECTIONS = ("CONV_SECTION", "CONE_SECTION", "INEQUALITIES_SECTION")
_FOR_OTHER_TASKS = ("LOWER_BOUNDS", "UPPER_BOUNDS", "ELIMINATION_ORDER")
_KEYWORDS = {*_SECTIONS, *_FOR_OTHER_TASKS, "VALID", "END"}
_DIMENSION = re.compile(r"DIM\s*=\s*([0-9]{1,9})", re.IGNORECASE)
_ROW_NUMBER = re.compile(r"^\([^)]*\)")
_SLASH = re.compile(r"\s*/\s*")


def read(source: str, _suffix: str) -> Contents:
    """The contents of a file with this text. As for PORTA's traf, only the three main sections define the set."""
    lines = _lines(source)
    number, first = next(lines, (1, ""))
    if not (declared := _DIMENSION.fullmatch(first)):
        raise InputError(f"Line {number}: a PORTA file starts with a line such as DIM = 3; got {first[:60]!r}.")
    contents, numbers = Contents(checked_dimension(int(declared[1]))), Numbers()
    rows_in: dict[str, int] = {}
    section = ""
    for number, line in lines:
        keyword = line.upper().replace(" ", "_")
        if section == "COMMENT" and line not in _KEYWORDS:  # prose may well have a line "end"
            continue
        if keyword == "END":
            break
        if keyword in _KEYWORDS or keyword.startswith("COMMENT"):
            rows_in.setdefault(section := keyword if keyword in _KEYWORDS else "COMMENT", 0)
            continue
        try:
            if not section or (section not in _SECTIONS and rows_in[section]) or keyword.endswith("_SECTION"):
                raise InputError(f"Expected {', '.join(_SECTIONS)}, COMMENT or END, but got {line[:60]!r}.")
            _add_row(_ROW_NUMBER.sub("", line), section, contents, numbers)
        except InputError as error:
            raise InputError(f"Line {number}: {error}") from None
        rows_in[section] += 1
    else:
        raise InputError("There is no line END. Is the file cut short?")
    for number, line in lines:
        if _DIMENSION.fullmatch(line) or line in _SECTIONS:
            raise InputError(f"Line {number} starts more data after END; keep each polytope in a file of its own.")
    if ("INEQUALITIES_SECTION" in rows_in) == ("CONV_SECTION" in rows_in or "CONE_SECTION" in rows_in):
        raise InputError("A PORTA file has either an INEQUALITIES_SECTION, or a CONV_SECTION or CONE_SECTION.")
    if "INEQUALITIES_SECTION" not in rows_in and contents.points is None:
        contents.points = [] if "CONV_SECTION" in rows_in else [(0,) * contents.dimension]
    contents.notes += numbers.notes
    if ignored := [keyword for keyword in _FOR_OTHER_TASKS if keyword in rows_in]:
        contents.notes.append(
            f"As by PORTA's traf, these sections for its other tasks were ignored: {', '.join(ignored)}."
        )
    return contents


def _lines(source: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(limits.track(re.split(r"\r\n?|\n", source), "Reading rows"), 1):
        if content := line.partition("#")[0].strip():
            yield number, content


def _add_row(line: str, section: str, contents: Contents, numbers: Numbers) -> None:
    if "(hex)" in line:
        raise InputError("PORTA's hexadecimal numbers are not supported, and PORTA cannot read them back either.")
    if section == "INEQUALITIES_SECTION":
        contents.add_relation(*numbers.relation(line, contents.dimension))
        return
    row = numbers.row((_SLASH.sub("/", line) if "/" in line else line).split())
    if len(row) != contents.dimension:
        raise InputError(f"It has {text.counted(len(row), 'number')}, but DIM is {contents.dimension}.")
    if section == "CONV_SECTION":
        contents.points = contents.points or []
        contents.points.append(row)
    elif section == "CONE_SECTION":
        contents.rays.append(row)


def generator_lines(polyhedron: Polyhedron, comments: list[str]) -> Iterator[str]:
    """The lines of a .poi file. PORTA has no lines, so each becomes two rays."""
    if not len(points := polyhedron.vertex_rows):
        raise InputError("The set is empty, but to PORTA a .poi file without points is the origin. Write an .ieq file.")
    if not polyhedron.ambient_dimension:
        raise InputError("A point with no coordinates is a blank line, which PORTA would skip. Write an .ieq file.")
    rays = np.vstack([polyhedron.line_rows, -polyhedron.line_rows, polyhedron.ray_rows])
    yield from _opening(polyhedron, comments, np.vstack([points, rays]))
    yield from ["CONV_SECTION", *map(" ".join, point_words(points)), ""]
    if len(rays):
        yield from ["CONE_SECTION", *map(" ".join, row_words(rays[:, 1:])), ""]
    yield "END"


def inequality_lines(polyhedron: Polyhedron, comments: list[str]) -> Iterator[str]:
    """The lines of an .ieq file, with the valid point that PORTA needs when the origin is not one."""
    equations, facets = polyhedron.equation_rows, polyhedron.facets().rows
    rows = np.vstack([equations, facets])
    yield from _opening(polyhedron, comments, rows)
    if polyhedron.dimension >= 0 and (equations[:, 0].any() or (facets[:, 0] < 0).any()):
        valid = polyhedron.minimise([0] * rows.shape[1]).point or ()
        yield from ["VALID", " ".join(map(text.number, valid)), ""]
    yield "INEQUALITIES_SECTION"
    for position, (bound, *coefficients) in enumerate(row_words(np.column_stack([rows[:, 0], -rows[:, 1:]]))):
        terms = (_term(word, axis) for axis, word in enumerate(coefficients, 1) if word != "0")
        yield f"{' '.join(terms) or '0'} {'==' if position < len(equations) else '<='} {bound}"
    yield from ["", "END"]


def _term(coefficient: str, axis: int) -> str:
    size = coefficient.removeprefix("-")
    return f"{'+' if size == coefficient else '-'}{'' if size == '1' else size}x{axis}"


def _opening(polyhedron: Polyhedron, comments: list[str], rows: exact.IntMatrix) -> Iterator[str]:
    if exact.largest_entry(rows) >= 2**31:
        comments = [*comments, "PORTA itself reads only numbers of 32 bits, and some below may be longer."]
    yield from [f"DIM = {polyhedron.ambient_dimension}", ""]
    if comments:
        yield from ["COMMENT", *comments, ""]
