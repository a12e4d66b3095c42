"""A fit with its standard errors against statsmodels' Poisson GLM, and what the boundary adds."""

import string
import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from benchmarks.harness import Measurement, measure
from benchmarks.report import Options, Section, speedup
from polyface import Model, Table, fit, read_table

Case = tuple[int, int, int, float]
"""The number of variables, their levels, the order of the interactions, and the mean count."""

_CASES: list[Case] = [
    (10, 2, 1, 10),
    (10, 2, 2, 10),
    (10, 2, 2, 1),
    (10, 2, 2, 0.05),
    (5, 4, 2, 10),
    (10, 2, 3, 10),
    (12, 2, 2, 5),
    (8, 3, 2, 2),
    (14, 2, 2, 0.1),
    (16, 2, 2, 1),
]
_SMALL: Case = (4, 2, 2, 10)


def _problem(case: Case) -> tuple[Model, np.ndarray, np.ndarray]:
    """The model, its design matrix, and counts drawn from it."""
    variables, levels, order, mean = case
    model = Model(f"({'+'.join(string.ascii_lowercase[:variables])})^{order}", levels)
    random, design = np.random.default_rng(0), model.coordinates.design_rows(model.cell_array()).astype(float)
    means = np.exp(design @ random.normal(0, 0.15, design.shape[1]))
    return model, design, random.poisson(means * mean / means.mean())


def _prepared(route: str, case: Case) -> Callable[[], list[float]]:
    model, design, counts = _problem(case)
    table, source = Table.from_rows(model.levels, model.cell_array(), counts.tolist()), str(model)
    if route == "polyface":
        return lambda: sorted(fit(source, table, sampling="poisson").parameters()["standard_error"])
    import statsmodels.api as sm

    if route == "matrix":
        return lambda: sorted(sm.GLM(counts, design, family=sm.families.Poisson()).fit().bse)
    frame = fit(model, table).counts().reset_index()
    formula = f"observed ~ ({'+'.join(model.variables)})**{case[2]}"
    return lambda: sorted(sm.GLM.from_formula(formula, frame, family=sm.families.Poisson()).fit().bse)


def errors(route: str, case: Case, calls: int) -> Callable[[], list[float]]:
    """The sorted standard errors, by polyface or by one of statsmodels' two routes."""
    warnings.simplefilter("ignore")
    _prepared(route, _SMALL)()
    work = _prepared(route, case)
    return lambda: [work() for _ in range(calls)][-1]


def _timed(route: str, case: Case) -> Measurement:
    calls = 40 if case[1] ** case[0] <= 2**12 else 1
    found = measure(errors, route, case, calls, repeats=1)
    return replace(found, cpu=found.cpu / calls)


def on_the_boundary(path: str, source: str, bounds: bool) -> Callable[[], dict[str, Any]]:
    """The parameters of a real sparse table, with how many have each limit."""
    fit("[ab][bc][ac]", [[[0, 1], [2, 1]], [[4, 1], [3, 0]]]).parameters()
    table = read_table(path)
    return lambda: fit(source, table).parameters(bounds=bounds)["limit"].fillna("finite").value_counts().to_dict()


def run(options: Options) -> list[Section]:
    rows, ratios = [], {}
    for case in _CASES:
        ours, formula, matrix = (_timed(route, case) for route in ("polyface", "formula", "matrix"))
        assert all(np.allclose(ours.result, peer.result, rtol=1e-3) for peer in (formula, matrix))
        name = f"{case[1]}^{case[0]}, order {case[2]}, mean {case[3]}"
        rows.append([name, len(ours.result), ours, formula, speedup(ours, formula), matrix, speedup(ours, matrix)])
        ratios[name] = matrix.cpu / ours.cpu
    method = (
        "All the interactions up to some order, on Poisson counts drawn from the model. polyface starts from the "
        "model's text and a `Table`, proves that the MLE exists, and gives the frame of `parameters()`. statsmodels "
        "starts from a formula and a DataFrame, or from a design matrix that was built before the clock started. The "
        "standard errors must agree. Up to 2^12 cells, a time is the mean of 40 calls. "
        "The plot shows the second, harder ratio."
    )
    header = ["cells", "parameters", "polyface", "GLM, formula", "ratio", "GLM, ready matrix", "ratio"]
    sections = [Section("Estimates with standard errors", method, header, rows, ratios)]
    if options.data:
        rows = []
        for source in (".^3", ".^4", ".^."):
            path = str(options.data / "rochdale.csv")
            plain, bounded = (measure(on_the_boundary, path, source, bounds, repeats=1) for bounds in (False, True))
            kinds = [plain.result.get(kind, 0) for kind in ("finite", "-inf", "+inf", "undetermined")]
            rows.append([f"`{source}`", *kinds, plain, bounded])
        method = "The Rochdale table, where these models have no MLE. Each parameter's limit is decided exactly."
        header = ["model", "finite", "-∞", "+∞", "undetermined", "without bounds", "with likelihood bounds"]
        sections.append(Section("On the boundary", method, header, rows))
    return sections
