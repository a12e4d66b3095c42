"""The exceptions that polyface raises on purpose."""

import difflib
import importlib
from collections.abc import Iterable
from contextvars import ContextVar
from types import ModuleType
from typing import Any, get_args

on_command_line = ContextVar("polyface.on_command_line", default=False)
"""Whether messages will be read by a user of the command."""


class PolyfaceError(Exception):
    """Base of all the errors below."""

    def found_so_far(self, most: int | None = None) -> Any:
        """Give the orbits that a stopped search had found, which are a lower bound; or None if it had none.

        With `most`, only that many of the simplest orbits under all the linear symmetries are worked out.
        """
        return None

    def __reduce__(self) -> tuple[Any, ...]:
        # What a search had found stays in its process.
        return type(self), self.args, {key: value for key, value in vars(self).items() if key != "found_so_far"}


class InputError(PolyfaceError, ValueError):
    """The input is wrong or ambiguous; the message names the cause."""


class LimitError(PolyfaceError):
    """The work would pass a size limit; the message says how to raise it."""


class DeadlineError(PolyfaceError):
    """The timeout ran out.

    Not a `LimitError`, so that code which skips an oversized step does not swallow it.
    """


class ProofError(PolyfaceError):
    """A result of our own failed its exact check. It is withheld, and the fault is ours."""


class MissingExtraError(PolyfaceError, ImportError):
    """An optional dependency is not installed."""


def argument(python: str, command: str) -> str:
    """Name an argument as the reader of a message would write it: in Python, or as an option of the command.

    Call it when the message is made, and not when the module is imported.

    >>> f"If each row is one case, use {argument('cases=True', '--cases')}."
    'If each row is one case, use cases=True.'
    """
    return command if on_command_line.get() else python


def unknown_name(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a misspelt name, with the nearest known one.

    >>> print(unknown_name("variable", "clas", ["Class", "Age"]))
    Unknown variable 'clas'. Did you mean 'Class'? Known: 'Class', 'Age'.
    """
    names = list(known)
    folded = {other.casefold(): other for other in names}
    nearest = difflib.get_close_matches(name.casefold(), folded, n=1, cutoff=0.5)
    hint = f" Did you mean {folded[nearest[0]]!r}?" if nearest else ""
    listed = ", ".join(map(repr, names[:20])) + (", ..." if len(names) > 20 else "")
    return InputError(f"Unknown {kind} {name!r}.{hint} Known: {listed or 'none'}.")


def require_choice(kind: str, name: str, choices: Any) -> None:
    """Refuse a name that is not among those of a `Literal` type."""
    if name not in get_args(choices):
        raise unknown_name(kind, name, get_args(choices))


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f'This needs {module.partition(".")[0]}. In polyface\'s source folder, run: pip install ".[{extra}]"'
        ) from error
