"""Reading the parts of a certificate, of which nothing is trusted."""

import re
from decimal import Decimal
from typing import Any

from polyface import limits
from polyface.errors import ProofError


def as_list(stored: Any) -> list[Any]:
    """A list."""
    require(isinstance(stored, list), "Something else stands where a list should.")
    return stored


def as_words(stored: Any) -> list[str]:
    """A list of different names."""
    all_text = all(isinstance(word, str) for word in as_list(stored))
    require(all_text and len(set(stored)) == len(stored), "A list of names or labels has a repeat, or is not text.")
    return stored


def as_integer(stored: Any) -> int:
    """An integer, which may be written as a string."""
    if isinstance(stored, str) and re.fullmatch("-?[0-9]+", stored):
        limits.require("digits", len(stored), "A number in the certificate")
        return int(Decimal(stored))  # int itself stops at 4,300 digits
    require(type(stored) is int, "Something else stands where an integer should.")
    return stored


def require(holds: bool, complaint: str) -> None:
    """Reject the certificate unless something holds."""
    if not holds:
        raise ProofError(complaint)
