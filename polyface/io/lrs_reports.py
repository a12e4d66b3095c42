"""What lrs says in the comments of its output, where that shows that the rows are not the whole polyhedron."""

import re

from polyface.errors import InputError

_CLOSING_REMARKS = {
    "maxoutput": r"Maximum number of output lines = (\d{1,15})",
    "maxdepth": r"Tree truncated at depth (\d{1,15})",
    "maxcobases": r"maxcobases = ",
    "truncate": r"Tree truncated at each new vertex",
    "bound": r"(?:Lower|Upper) bound on objective function",
    "maximize or minimize": r"Complete enumeration may not have been produced",
    "voronoi": r"Voronoi Diagram: Voronoi vertices and rays are output",
}
_ECHOED_OPTION = re.compile(
    r"^[ \t]*\*(maxoutput|maxdepth|maxcobases|mindepth|restart|truncate|countonly)\b(?! -| option)[ \t]*(\d{1,15})?",
    re.M,
)
_BY_LRS = re.compile(r"^\s*\*(?:(?:mp)?lrs:|\*+\s+\d+\s+rational)", re.M)


def require_complete(source: str, row_count: int | None) -> None:
    """Refuse an output of lrs that one of its options cut short. `row_count` is None if the rows cannot be read."""
    # In a file that lrs did not write, or after the rows, a starred option is one that somebody switched off.
    opening = re.split(r"^\s*begin\b", source, maxsplit=1, flags=re.M)[0] if _BY_LRS.search(source) else ""
    found = _ECHOED_OPTION.findall(opening)
    for option, remark in _CLOSING_REMARKS.items():
        found += [(option, match[1] if match.lastindex else "") for match in re.finditer(rf"\*{remark}", source)]
    for option, bound in found:
        reached = row_count if option == "maxoutput" else _depth(source) if option == "maxdepth" else None
        if reached is None or not bound or reached >= int(bound):
            raise InputError(
                f"lrs says that it ran with its option {option}, so these rows need not be the whole polyhedron. Run "
                "lrs again without the option, or give its input to polyface. To use just these rows, delete lrs's "
                "comments."
            )


def _depth(source: str) -> int | None:
    return max(map(int, re.findall(r"Tree Depth= (\d{1,15})", source)), default=None)
