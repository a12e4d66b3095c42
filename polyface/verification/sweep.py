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
from polyface.models.model import Model, as_model
from polyface.notation import text
from polyface.notation.inline import Inline, Math, with_symbols
from polyface.notation.report import Paragraph, Report, Reportable, Rows, Tabular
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
    """A model, and what the conjecture said about it. The check's witness is plain JSON.

    Examples
    --------
    >>> model, check = sweep(lambda model: model.is_decomposable, ["[ab][bc][ac]"]).outcomes[0]
    >>> check.status
    'failed'
    """

    model: Model
    check: Check

    def to_json(self) -> dict[str, Any]:
        """Give the model, its shape and the check."""
        return {"model": str(self.model), "levels": self.model.shape, **self.check.to_json()}


@dataclass(frozen=True, repr=False)
class Sweep(Reportable):
    """What a conjecture said about each model, in their order, up to the one at which the sweep stopped.

    Attributes
    ----------
    outcomes
        Each model that was tried, with its check.
    model_count
        How many models there were to try.
    resumed_count
        How many of the outcomes were read from the journal, and not worked out again.

    Examples
    --------
    >>> print(sweep(lambda model: model.dimension < model.cell_count, 3))
    No counterexample (8 of 8 models tried)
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

    def report(self) -> Report:
        """Describe the result; in LaTeX and in Jupyter, a table has each outcome."""

        def row(outcome: Outcome) -> list[Inline]:
            model, check = outcome
            shape = with_symbols("x".join(map(str, model.shape)))
            return [Math(str(model), model.latex_pieces), shape, check.status, with_symbols(check.summary)]

        table = Tabular(["Model", "Levels", "Status", "Evidence"], Rows(row, self.outcomes), "lllp", only="latex")
        return Report(Paragraph(f"{self}."), table)

    def to_json(self) -> dict[str, Any]:
        """Give the totals and each outcome."""
        totals = {"holds": self.holds, "model_count": self.model_count, "resumed_count": self.resumed_count}
        return totals | {"outcomes": [outcome.to_json() for outcome in self.outcomes]}

    def to_frame(self) -> pd.DataFrame:
        """Give a row for each outcome, with a column for each key of the witnesses."""
        import pandas as pd

        return pd.json_normalize([outcome.to_json() for outcome in self.outcomes], max_level=1)


def sweep(
    conjecture: Conjecture,
    models: int | Iterable[Model | str],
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
        A number N, for `all_models` on 1 to N variables; or any models or their texts, smallest first.
    levels
        The numbers of levels that go with N, as for `all_models`.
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

    Returns
    -------
    Sweep
        It is true if the conjecture held on every model.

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


def _listed(models: int | Iterable[Model | str], levels: LevelCounts | None) -> Sequence[Model]:
    if not isinstance(models, Iterable):
        return all_models(models, 2 if levels is None else levels, min_variables=1)
    if levels is not None:
        raise InputError("levels= goes with a number of variables; these models have their own.")
    models = [models] if isinstance(models, str) else models
    listed = list(itertools.islice(limits.track(models, "Listing models"), limits.current().models + 1))
    limits.require("models", len(listed), "The start of the sweep")
    for model in listed:
        if not isinstance(model, Model | str):
            raise InputError(f"A sweep takes models, such as Model('[ab][bc]'); got {model!r:.80}.")
    return list(map(as_model, listed))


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
