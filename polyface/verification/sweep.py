"""Trying a conjecture on many models, in parallel and with a journal."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from polyface import limits
from polyface.errors import InputError, LimitError
from polyface.geometry import hull
from polyface.models.enumeration import LevelCounts, all_models
from polyface.models.model import Model
from polyface.notation import text
from polyface.runtime import executors
from polyface.runtime.files import PathLike
from polyface.verification.checks import Check
from polyface.verification.conjectures import Conjecture, Trial
from polyface.verification.journal import Journal, open_journal

if TYPE_CHECKING:
    import pandas as pd

# Batches spare a task's overhead; they stay small, because a kill loses those that are under way.
_LARGEST_BATCH = 32
_FEWEST_BATCHES = 256


class Outcome(NamedTuple):
    """A model, and what the conjecture said about it. The check's witness is plain JSON."""

    model: Model
    check: Check

    def to_json(self) -> dict[str, Any]:
        """The outcome as the command line writes it."""
        return {"model": str(self.model), "levels": self.model.shape, **self.check.to_json()}


@dataclass(frozen=True, repr=False)
class Sweep:
    """What a conjecture said about each model, in their order, up to the one at which the sweep stopped.

    Attributes
    ----------
    model_count
        How many models there were to try.
    resumed_count
        How many of the outcomes were read from the journal, and not worked out again.
    """

    outcomes: tuple[Outcome, ...]
    model_count: int
    resumed_count: int

    @property
    def counterexamples(self) -> tuple[Outcome, ...]:
        """The outcomes that failed."""
        return tuple(outcome for outcome in self.outcomes if outcome.check.status == "failed")

    @property
    def counterexample(self) -> Model | None:
        """The first model that fails, which is a smallest one if the models came from `all_models`."""
        return next((outcome.model for outcome in self.counterexamples), None)

    @property
    def skipped(self) -> tuple[Outcome, ...]:
        """The outcomes that the conjecture left undecided."""
        return tuple(outcome for outcome in self.outcomes if outcome.check.status == "skipped")

    @property
    def holds(self) -> bool:
        """Whether the conjecture was shown for every model."""
        return all(outcome.check for outcome in self.outcomes)

    def __bool__(self) -> bool:
        return self.holds

    def __repr__(self) -> str:
        return f"<Sweep: {self}>"

    def __str__(self) -> str:
        tried = f"{len(self.outcomes):,} of {text.counted(self.model_count, 'model')} tried"
        if self.skipped:
            tried += f", {len(self.skipped):,} of them skipped"
        if not (failed := self.counterexamples):
            return f"No counterexample ({tried})"
        lead = "Counterexample" if len(failed) == 1 else f"{len(failed):,} counterexamples, the first"
        return f"{lead} {failed[0].model!r} ({tried})"

    def to_frame(self) -> pd.DataFrame:
        """A row for each outcome, with a column for each key of the witnesses."""
        import pandas as pd

        return pd.json_normalize([outcome.to_json() for outcome in self.outcomes], max_level=1)


def sweep(
    conjecture: Conjecture,
    models: int | Iterable[Model],
    *,
    levels: LevelCounts | None = None,
    exhaustive: bool = False,
    journal: PathLike | None = None,
    name: str | None = None,
    executor: Executor | None = None,
) -> Sweep:
    """Find the smallest model on which a conjecture fails. The answer does not depend on which worker is faster.

    Parameters
    ----------
    conjecture
        A function from a model to True, False or a `Check`. An error in it ends the sweep, and names the model.
    models
        A number N, for `all_models` on 1 to N variables with the given `levels`; or any models, smallest first.
    exhaustive
        Go on after the first counterexample.
    journal
        A JSON Lines file to which results are appended. If it exists, the sweep resumes from it, and tries the
        skipped models again.
    name
        What the journal knows the conjecture by; by default, the function's name and a digest of its code and of
        the values that it reads. A conjecture that reads more than can be digested, such as a file, resumes only
        under a name, which is your word that it has not changed.
    executor
        Where the work runs; by default on local processes. See `open_executor`.

    Examples
    --------
    >>> sweep(lambda model: model.is_decomposable or not model.is_graphical, 5).counterexample
    Model('[ac][ad][bc][bd]')
    """
    if not callable(conjecture):
        raise InputError(f"The conjecture must be a function of a model; got {conjecture!r:.80}.")
    listed = _listed(models, levels)
    with ExitStack() as stack:
        book = None
        if journal is not None:
            book = stack.enter_context(open_journal(journal, name or conjecture, listed))
        resumed = book.recover() if book else {}
        trial = Trial(conjecture, stack.enter_context(hull.using_engine(None)), exhaustive)
        results = _run(trial, listed, resumed, executor or stack.enter_context(executors.open_executor()), book)
    outcomes = tuple(Outcome(model, _checked(result, model)) for model, result in zip(listed, results, strict=False))
    return Sweep(outcomes, len(listed), sum(position < len(outcomes) for position in resumed))


def _listed(models: int | Iterable[Model], levels: LevelCounts | None) -> Sequence[Model]:
    if not isinstance(models, Iterable):
        return all_models(models, 2 if levels is None else levels, min_variables=1)
    if levels is not None:
        raise InputError("levels= goes with a number of variables; these models have their own.")
    listed = list(itertools.islice(limits.track(models, "Listing models"), limits.current().models + 1))
    limits.require("models", len(listed), "The start of the sweep")
    for model in listed:
        if not isinstance(model, Model):
            raise InputError(f"A sweep takes models, such as Model('[ab][bc]'); got {model!r:.80}.")
    return listed


def _run(
    trial: Trial, models: Sequence[Model], resumed: dict[int, Check], executor: Executor, journal: Journal | None
) -> list[Check | Exception]:
    """The results in order, up to the first that ends the sweep."""
    results: dict[int, Check | Exception] = dict(resumed)
    end = min((position + 1 for position in results if trial.ends_at(results[position])), default=len(models))
    missing = [position for position in range(end) if position not in results]
    settled = 0
    with (
        limits.stage("Trying models", len(models)) as advance,
        closing(executors.completed(executor, trial.run, _batches(models, missing), lambda: advance(0))) as finished,
    ):
        advance(len(results))
        for _, found in finished:
            if journal:
                journal.append({position: check for position, check in found.items() if isinstance(check, Check)})
            results |= found
            end = min([end, *(position + 1 for position in found if trial.ends_at(found[position]))])
            while settled in results:
                settled += 1
            if settled >= end:
                break
            advance(len(found))
    return [results[position] for position in range(end)]


def _batches(models: Sequence[Model], positions: list[int]) -> Iterator[dict[int, Model]]:
    size = min(max(len(positions) // _FEWEST_BATCHES, 1), _LARGEST_BATCH)
    for start in range(0, len(positions), size):
        yield {position: models[position] for position in positions[start : start + size]}


def _checked(result: Check | Exception, model: Model) -> Check:
    if isinstance(result, Check):
        return result
    # The command line prints only the message, so that is where the model goes.
    if type(result) in (InputError, LimitError):
        raise type(result)(f"On the model {model}: {result}") from result
    raise result
