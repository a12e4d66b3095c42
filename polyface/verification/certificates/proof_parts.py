"""Reading the parts of a certificate, of which nothing is trusted."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from decimal import Decimal
from typing import Any

from polyface import limits
from polyface.errors import ProofError


def each_claim(stored: Any, prove: Callable[[Any], str]) -> Iterator[str]:
    """The statement that each claim proves; or a `ProofError` that says which does not, and why."""
    for number, claim in enumerate(limits.track(as_list(stored), "Proving claims"), 1):
        try:
            yield prove(claim)
        except ProofError as error:
            raise ProofError(f"Claim {number}: {error}") from None


def verdict_of(claim: Any, witnesses: Mapping[str, Iterable[str]]) -> str:
    """A claim's verdict, if the claim has just the keys of that verdict's witnesses."""
    verdict = claim.get("verdict") if isinstance(claim, dict) else None
    require(isinstance(verdict, str) and verdict in witnesses, "It has no known verdict.")
    require(claim.keys() == {"form", "verdict", *witnesses[str(verdict)]}, f"Its keys are not those of '{verdict}'.")
    return str(verdict)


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
