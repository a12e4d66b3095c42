"""Proving verdicts on claims from their certificates, in Python's integers.

This shares no mathematics with the code that finds the verdicts, so that a fault there cannot hide here.

- A form g is **violated** if it is negative at the `cell`.
- It is valid if its minimum over all cells is not negative. That minimum is worked out one variable at a time; any
  `order` gives it, and a good one keeps the tables small. It is **slack** if the minimum is positive.
- Its face has dimension at least k if g is 0 at k + 1 `cells` whose vertices are independent.
- It has dimension at most k if g and the `equations`, which vanish on it, have rank n - k. A form h vanishes on it
  if Kg + h and Kg - h are both valid for some K. It is a **facet** if k = n - 1, and otherwise a **face**.
"""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from polyface import limits
from polyface.notation import text
from polyface.verification.certificates.proof_parts import (
    as_integer,
    as_list,
    as_words,
    each_claim,
    require,
    verdict_of,
)

Cell = frozenset[tuple[str, str]]
"""Variables with their labels, baselines left out. As a term, it stands for the product of their indicators."""

Form = dict[Cell, int]

_TIGHT = {"order", "face_dimension", "cells", "equations"}
_WITNESSES = {"violated": {"cell", "value"}, "slack": {"order", "cell", "value"}, "face": _TIGHT, "facet": _TIGHT}


def prove_claims(certificate: Mapping[str, Any]) -> Iterator[str]:
    """The model and each statement that is proved; or a `ProofError` that says which is not, and why."""
    require(certificate.keys() == {"kind", "version", "model", "levels", "claims"}, "It has the wrong keys.")
    model = _Model(as_list(certificate["levels"]), as_list(certificate["model"]))
    yield model.description()
    yield from each_claim(certificate["claims"], lambda claim: _prove(model, claim))


def _prove(model: "_Model", claim: Any) -> str:
    verdict = verdict_of(claim, _WITNESSES)
    form = model.form(claim["form"])
    inequality = " ".join(text.signed_terms((a, f"m[{model.name(term)}]" if term else "") for term, a in form.items()))
    if verdict == "violated":
        return f"{inequality} >= 0 {_prove_violated(model, form, claim)}"
    order = as_words(claim["order"])
    require(set(order) == {variable for term in form for variable, _ in term}, "Its order is not of its variables.")
    least = model.minimum(form, order)
    require(least >= 0, f"The form is not valid: its minimum is {text.number(least)}.")
    if verdict == "slack":
        require(least > 0, "The form is 0 at some cell, so it is not slack.")
        require(least == as_integer(claim["value"]) == _value(form, model.cell(claim["cell"])), "Its value is wrong.")
        return f"{inequality} >= 0 is slack: its minimum is {text.number(least)}."
    dimension = _prove_dimension(model, form, order, claim)
    require((verdict == "facet") == (dimension == model.dimension - 1), f"A {verdict} has another dimension.")
    return f"{inequality} >= 0 is valid, and tight on a {verdict} of dimension {dimension}."


def _prove_violated(model: "_Model", form: Form, claim: Any) -> str:
    cell = model.cell(claim["cell"])
    value = _value(form, cell)
    require(value < 0 and value == as_integer(claim["value"]), f"The form's value at the cell is {text.number(value)}.")
    labels = {variable: labels[0] for variable, labels in model.levels.items()} | dict(cell)
    return f"is violated: it is {text.number(value)} at the cell {text.cell(labels) or 'of the table'}."


def _prove_dimension(model: "_Model", form: Form, order: list[str], claim: Any) -> int:
    dimension = as_integer(claim["face_dimension"])
    cells = list(map(model.cell, as_list(claim["cells"])))
    require(not any(_value(form, cell) for cell in cells), "The form is not 0 at all of its cells.")
    require(len(cells) == dimension + 1 > 0, f"It has {len(cells)} cells, which is not one more than its dimension.")
    require(_rank(map(model.vertex, cells)) == len(cells), "The vertices of its cells are not independent.")
    equations = list(map(model.form, as_list(claim["equations"])))
    for equation, sign in itertools.product(equations, (1, -1)):
        weight = sum(map(abs, equation.values()))
        others = sorted({variable for term in equation for variable, _ in term} - set(order))
        least = model.minimum(_combined(weight, form, sign, equation), order + others)
        require(least >= 0, "One of its equations is not 0 on the whole face.")
    require(_rank([form, *equations]) == model.dimension - dimension, "Its equations do not bound the dimension.")
    return dimension


class _Model:
    """Variables with their labels, and the sets of them that are in the model."""

    def __init__(self, levels: list[Any], generators: list[Any]) -> None:
        require(all(len(as_list(pair)) == 2 for pair in levels), "Its levels are not pairs of a variable and labels.")
        variables = as_words([variable for variable, _ in levels])
        self.levels = {variable: as_words(labels) for variable, (_, labels) in zip(variables, levels, strict=True)}
        require(all(len(labels) > 1 for labels in self.levels.values()), "A variable has fewer than two levels.")
        self.generators = list(map(as_words, generators))
        require(set().union(*self.generators) == set(variables), "Its model and its levels name other variables.")
        self.sets: set[frozenset[str]] = {frozenset()}
        for generator in self.generators:
            limits.require("parameters", max(len(self.sets), 2 ** len(generator)) - 1, "The certificate's model")
            self.sets.update(map(frozenset, _subsets(generator)))
        self.dimension = sum(math.prod(len(self.levels[v]) - 1 for v in each) for each in self.sets) - 1

    def description(self) -> str:
        brackets = "".join(f"[{','.join(map(text.word, generator))}]" for generator in self.generators)
        shape = "x".join(str(len(labels)) for labels in self.levels.values()) or "1"
        return f"The model {brackets} on a {shape} table has dimension {self.dimension}."

    def name(self, term: Cell) -> str:
        labels = dict(term)
        return text.cell({variable: labels[variable] for variable in self.levels if variable in labels})

    def cell(self, stored: Any) -> Cell:
        require(isinstance(stored, dict), "A cell or a term is not an object.")
        for variable, label in stored.items():
            require(label in self.levels.get(variable, [])[1:], f"{label!r} is no later level of {variable!r}.")
        return frozenset(stored.items())

    def form(self, stored: Any) -> Form:
        require(all(len(as_list(pair)) == 2 for pair in as_list(stored)), "A term is not a coefficient and a cell.")
        form = {self.cell(term): as_integer(coefficient) for coefficient, term in stored}
        require(len(form) == len(stored) and all(form.values()), "A term is repeated, or has the coefficient 0.")
        require(all(frozenset(dict(term)) in self.sets for term in form), "A term is not in the model.")
        return form

    def vertex(self, cell: Cell) -> Form:
        """The row (1, f_i) of the design matrix."""
        labels = dict(cell)
        parts = ([(v, labels[v]) for v in generator if v in labels] for generator in self.generators)
        return {frozenset(): 1} | {frozenset(term): 1 for part in parts for term in _subsets(part)}

    def minimum(self, form: Form, order: list[str]) -> int:
        """The least value over all cells, as min over x, y of (p(x, y) + q(y)) is min over y of (min p + q)."""
        turn = {variable: position for position, variable in enumerate(order)}
        # Each table waits for its first variable; those with none left are in the last place.
        waiting: list[dict[tuple[str, ...], dict[tuple[str, ...], int]]] = [{} for _ in range(len(order) + 1)]

        def add(variables: tuple[str, ...], labels: tuple[str, ...], value: int) -> None:
            table = waiting[turn[variables[0]] if variables else -1].setdefault(variables, {})
            table[labels] = table.get(labels, 0) + value

        for term, coefficient in form.items():
            pairs = sorted(term, key=lambda pair: turn[pair[0]])
            add(tuple(variable for variable, _ in pairs), tuple(label for _, label in pairs), coefficient)
        for variable, tables in zip(order, waiting, strict=False):
            rest = tuple(sorted({other for variables in tables for other in variables[1:]}, key=turn.__getitem__))
            size = math.prod(len(self.levels[other]) for other in (variable, *rest))
            limits.require("width", (size - 1).bit_length(), "The certificate")
            places = [([rest.index(other) for other in variables[1:]], table) for variables, table in tables.items()]
            for labels in itertools.product(*(self.levels[other] for other in rest)):
                limits.checkpoint()
                keys = [(tuple([labels[place] for place in where]), table) for where, table in places]
                sums = (sum(table.get((label, *key), 0) for key, table in keys) for label in self.levels[variable])
                add(rest, labels, min(sums))
            tables.clear()
        return waiting[-1].get((), {}).get((), 0)


def _value(form: Form, cell: Cell) -> int:
    return sum(coefficient for term, coefficient in form.items() if term <= cell)


def _combined(a: int, first: Form, b: int, second: Form) -> Form:
    """a·first + b·second."""
    total = {term: a * first.get(term, 0) + b * second.get(term, 0) for term in first | second}
    return {term: coefficient for term, coefficient in total.items() if coefficient}


def _rank(rows: Iterable[Form]) -> int:
    """Gaussian elimination without fractions. A row that is kept has none of the earlier rows' pivots."""
    kept: dict[Cell, Form] = {}
    for row in rows:
        for pivot, earlier in kept.items():
            if pivot in row:
                limits.checkpoint()
                row = _combined(earlier[pivot], row, -row[pivot], earlier)
                divisor = math.gcd(*row.values())
                row = row if divisor < 2 else {term: entry // divisor for term, entry in row.items()}
        if row:
            kept[max(row, key=len)] = row
    return len(kept)


def _subsets(items: list[Any]) -> Iterator[tuple[Any, ...]]:
    for size in range(1, len(items) + 1):
        yield from itertools.combinations(items, size)
