"""Trying a conjecture or working out quantities on many models or polyhedra, in parallel and with a journal."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack, closing

from polyface import limits
from polyface.errors import InputError, LimitError
from polyface.geometry import hull
from polyface.models.model import Model
from polyface.runtime import executors
from polyface.runtime.files import PathLike
from polyface.verification.checks import Check
from polyface.verification.conjectures import Conjecture, Trial, require_one_sort
from polyface.verification.journal import Journal, open_journal
from polyface.verification.sweep_cases import Case, Ranges, Subject, as_code, listed_cases
from polyface.verification.sweep_result import Outcome, Sweep

# Batches spare a task's overhead; they stay small, because a kill loses those that are under way.
_LARGEST_BATCH = 32
_FEWEST_BATCHES = 256


def sweep(
    conjecture: Conjecture,
    models: int | Subject | str | Iterable[Subject | str] | Callable[..., Subject | str],
    *,
    levels: int | Ranges | None = None,
    indices: Ranges | None = None,
    exhaustive: bool = False,
    journal: PathLike | None = None,
    name: str | None = None,
    executor: Executor | None = None,
) -> Sweep:
    """Find the smallest model on which a conjecture fails, or make a table of quantities over a family.

    The answer does not depend on which worker is faster.

    Parameters
    ----------
    conjecture
        A function of a model or a polyhedron. It returns True, False or a `Check`; or a mapping from names to
        quantities, of which one called ``holds`` is a verdict; or one number or formula, which is the quantity
        ``value`` and never a verdict. An error in it ends the sweep, and names the model.
    models
        A number N, for `all_models` on 1 to N variables; or any models, their texts or polyhedra, smallest first;
        or a family, which is a function from some integers to one of those.
    levels
        A mapping from variables to their numbers of levels, each a number or a range of them. Every combination is
        tried. A bare number or range is for all variables at once; but with N, a sequence has one for each variable.
    indices
        The ranges of a family's integers, by the names of its arguments; or one range, for its only argument.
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
        It is true if the conjecture held on every model. Its `to_frame` and `latex` give the table of quantities.

    Examples
    --------
    >>> sweep(lambda model: model.is_decomposable or not model.is_graphical, 5).counterexample
    Model('[ac][ad][bc][bd]')
    >>> print(sweep(lambda model: {"facets": len(model.polytope.facets())}, "[ab][bc][ac]", levels={"c": range(2, 5)}))
    c  facets
    2      16
    3      28
    4      48
    """
    if not callable(conjecture):
        raise InputError(f"The conjecture must be a function of a model; got {conjecture!r:.80}.")
    cases = listed_cases(models, levels, indices)
    listed = [case.subject for case in cases]
    with ExitStack() as stack:
        book = None
        if journal is not None:
            book = stack.enter_context(open_journal(journal, name or conjecture, listed))
        resumed = book.recover() if book else {}
        trial = Trial(conjecture, stack.enter_context(hull.using_engine(None)), exhaustive)
        results = _run(trial, listed, resumed, executor or stack.enter_context(executors.open_executor()), book)
    outcomes = tuple(
        Outcome(case.subject, _checked(result, case)) for case, result in zip(cases, results, strict=False)
    )
    require_one_sort([outcome.check for outcome in outcomes])
    resumed_count = sum(position < len(outcomes) for position in resumed)
    return Sweep(outcomes, len(cases), resumed_count, tuple(case.place for case in cases[: len(outcomes)]))


def _run(
    trial: Trial, models: Sequence[Subject], resumed: dict[int, Check], executor: Executor, journal: Journal | None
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


def _batches(models: Sequence[Subject], positions: list[int]) -> Iterator[dict[int, Subject]]:
    size = min(max(len(positions) // _FEWEST_BATCHES, 1), _LARGEST_BATCH)
    for start in range(0, len(positions), size):
        yield {position: models[position] for position in positions[start : start + size]}


def _checked(result: Check | Exception, case: Case) -> Check:
    if isinstance(result, Check):
        return result
    # The command line prints only the message, so that is where the model goes.
    if type(result) in (InputError, LimitError):
        subject = f"the model {case.subject}" if isinstance(case.subject, Model) else f"{as_code(case.subject):.200}"
        raise type(result)(f"On {subject}{f' at {dict(case.place)}' * bool(case.place)}: {result}") from result
    raise result
