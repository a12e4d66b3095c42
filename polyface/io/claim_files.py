"""Files of claims."""

import os

from polyface.errors import InputError
from polyface.facets.claims import Claim, parse_claims
from polyface.models.model import Model
from polyface.runtime.decoding import read_text
from polyface.runtime.files import PathLike


def read_claims(path: PathLike, model: Model, *, encoding: str | None = None) -> list[Claim]:
    """The claims in a text file, one a line, with ``#`` for comments. The output of ``polyface facets`` is one.

    >>> from pathlib import Path
    >>> _ = Path("claims.txt").write_text("# A guess\\nm_ab <= m_a\\n")
    >>> [claim.form for claim in read_claims("claims.txt", Model("[ab]"))]
    [(0, 1, 0, -1)]
    """
    source = read_text(path, encoding)
    try:
        return parse_claims(model, source)
    except InputError as error:
        raise InputError(f"In {os.fspath(path)!r}: {error}") from None
