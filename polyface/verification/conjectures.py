"""A user's conjecture: what it may return, and how a worker tries it."""

import json
import numbers
import pickle
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, SupportsFloat

import cloudpickle
import numpy as np
from frozendict import frozendict

from polyface import limits
from polyface.errors import InputError
from polyface.geometry import hull
from polyface.verification import quantities
from polyface.verification.checks import Check
from polyface.verification.sweep_cases import Subject, as_code

Conjecture = Callable[[Any], bool | np.bool_ | Check | SupportsFloat | Mapping[str, Any]]
"""Says whether a statement holds for a model or a polyhedron, with the evidence in a `Check`; or gives quantities."""

_NAME = "Conjecture"


class Trial(NamedTuple):
    """A conjecture with all that a worker needs to try it."""

    conjecture: Conjecture
    engine: hull.Engine
    exhaustive: bool

    def run(self, batch: Mapping[int, Subject]) -> dict[int, Check | Exception]:
        """The result for each model in turn, up to one that ends the sweep.

        An error is returned and not raised, because it only matters if no earlier model is a counterexample.
        """
        results: dict[int, Check | Exception] = {}
        with hull.using_engine(self.engine):
            for position, model in batch.items():
                try:
                    limits.checkpoint()
                    results[position] = _as_check(self.conjecture(model))
                except Exception as error:
                    results[position] = _for_the_caller(error, model)
                if self.ends_at(results[position]):
                    break
        return results

    def ends_at(self, result: Check | Exception) -> bool:
        """Whether the models after one with this result no longer matter."""
        return isinstance(result, Exception) or (result.status == "failed" and not self.exhaustive)


def _for_the_caller(error: Exception, model: Subject) -> Exception:
    """The error with its model and its traceback, in a shape that can leave a worker."""
    note = f"On {as_code(model):.1000}:\n" + "".join(traceback.format_tb(error.__traceback__)[1:]).rstrip()
    try:
        pickle.loads(cloudpickle.dumps(error))
    except Exception:  # as for any exception whose constructor takes other arguments than its message
        error = RuntimeError(f"{type(error).__name__}: {error}")
    error.add_note(note)
    return error


def _as_check(answer: object) -> Check:
    if not quantities.is_truth(answer) and (isinstance(answer, numbers.Real) or quantities.is_formula(answer)):
        answer = {"value": answer}
    if isinstance(answer, Mapping) and answer:
        answer = quantities.as_check(answer)
    if isinstance(answer, Check):
        # Through JSON now, so that a fresh result equals one that is read back from a journal.
        try:
            stored = json.dumps(dict(answer.witness), default=_plain)
        except (TypeError, ValueError) as error:
            raise InputError(f"The witness of the conjecture's Check cannot be written as JSON: {error}.") from None
        return replace(answer, witness=frozendict(json.loads(stored)))
    if not quantities.is_truth(answer):
        raise InputError(
            "A conjecture must return True, False, a Check, a number, or named quantities such as {'facets': 16}; "
            f"this one returned {answer!r:.80}."
        )
    return Check.passed(_NAME, "It holds.") if answer else Check.failed(_NAME, "It is false.")


def require_one_sort(checks: Sequence[Check]) -> None:
    """Refuse numbers among verdicts, as ``len(x) and ...`` gives them, since 0 may have been meant for False."""
    has_number = any(list(quantities.stored_quantities(check) or ()) == ["value"] for check in checks)
    if has_number and any(check.name == _NAME for check in checks):
        raise InputError("The conjecture returned both numbers and True or False. For a verdict, use bool().")


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)
