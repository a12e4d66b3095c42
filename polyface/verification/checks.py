"""The outcome of checking one statement."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Self

from frozendict import frozendict

from polyface.notation import latex

Status = Literal["passed", "failed", "skipped"]


@dataclass(frozen=True)
class Check:
    """A statement that passed, failed or was skipped.

    Attributes
    ----------
    name
        The result, such as "Theorem 5.1(1)".
    summary
        One plain sentence: what was shown, what went wrong, or why it was skipped.
    witness
        The evidence, in values that JSON can hold, or `Fraction`. For a failure it is the counterexample.
    """

    name: str
    status: Status
    summary: str
    witness: Mapping[str, Any] = field(hash=False)

    @classmethod
    def passed(cls, name: str, summary: str, **witness: Any) -> Self:
        """A statement that holds."""
        return cls(name, "passed", summary, frozendict(witness))

    @classmethod
    def failed(cls, name: str, summary: str, **witness: Any) -> Self:
        """A statement that is false."""
        return cls(name, "failed", summary, frozendict(witness))

    @classmethod
    def skipped(cls, name: str, reason: str) -> Self:
        """A statement that was not checked."""
        return cls(name, "skipped", reason, frozendict({"reason": reason}))

    def __bool__(self) -> bool:
        return self.status == "passed"

    def __str__(self) -> str:
        return f"{self.name}: {self.status}. {self.summary}"

    def to_json(self) -> dict[str, Any]:
        """The check as the command line writes it."""
        return {"name": self.name, "status": self.status, "summary": self.summary, "witness": dict(self.witness)}

    def latex(self) -> str:
        """The check as a paragraph."""
        return rf"\textbf{{{latex.prose(self.name)}}}: \emph{{{self.status}}}. {latex.prose(self.summary)}"
