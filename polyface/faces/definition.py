"""A second check of a face's certificate, straight from the definitions, for a table small enough to list.

It shares no mathematics with the search, nor with `proof`, whose passes along the junction tree the search uses too.
A cell of any margin is the set of its (variable, level) pairs, so "lies in" and j ◁ i are both inclusion.
"""

import itertools
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import flint

from polyface import limits
from polyface.errors import ProofError
from polyface.exact import rational

MOST_CELLS = 2**10
"""`recheck_face` adds this check for tables up to this size."""

Cell = frozenset[tuple[int, int]]
Counts = Mapping[Cell, Any]


def recheck_by_listing(certificate: Mapping[str, Any]) -> None:
    """Raise a `ProofError` unless a well-formed certificate proves its three claims."""
    names, labels = [name for name, _ in certificate["levels"]], [labels for _, labels in certificate["levels"]]
    terms, cliques = [set(map(names.index, term)) for term in certificate["model"]], certificate["cliques"]

    def cells_of(variables: Iterable[int]) -> list[Cell]:
        axes = [[(v, level) for level in range(len(labels[v]))] for v in sorted(variables, reverse=True)]
        return list(map(frozenset, itertools.product(*axes)))

    def tables(stored: Iterable[Any]) -> list[Counts]:
        read: list[Counts] = [{} for _ in cliques]
        for clique, numbers, entries in stored:
            listed = cells_of(cliques[clique])
            read[clique] = {listed[number]: rational(entry) for number, entry in zip(numbers, entries, strict=True)}
        return read

    cells = cells_of(range(len(names)))
    parameters = sorted({_parameter(cell) for term in terms for cell in cells_of(term)}, key=_paper_order)
    zeros = [
        {(names.index(name), labels[names.index(name)].index(label)) for name, label in zero.items()}
        for zero in certificate["structural_zeros"]
    ]
    allowed = {cell for cell in cells if not any(zero <= cell for zero in zeros)}

    # From inside: the cells that some table with the data's margins occupies.
    if "occupied" in certificate:
        data = [_margin({cells[number]: 1 for number in certificate["occupied"]}, clique) for clique in cliques]
    else:
        data = tables(certificate["table"])
        total, *margins = _margins(data, cliques, parameters)
        _require(total > 0 and all(count >= 0 for table in data for count in table.values()), "a table of counts")
        _require(margins == [total * rational(entry) for entry in certificate["point"]], "the point's margins")
    reached = [{cell for cell, count in table.items() if count} for table in data]
    occupied = [{_on(cell, term) for table in reached for cell in table} for term in terms]
    for move in map(tables, certificate["moves"]):
        _require(not any(_margins(move, cliques, parameters)), "moves that keep the margins")
        for table, known in zip(move, reached, strict=True):
            _require(all(cell in known for cell, change in table.items() if change < 0), "moves that are possible")
            known.update(cell for cell, change in table.items() if change > 0)
    inner = {cell for cell in cells if all(_on(cell, c) in known for c, known in zip(cliques, reached, strict=True))}

    # From outside: the face that the empty margins and the form leave.
    form = [(_parameter(cell), weight) for table in tables(certificate["form"]) for cell, weight in table.items()]
    _require({j for j, _ in form} <= set(parameters), "a form in the model's parameters")
    left = [cell for cell in allowed if all(_on(cell, t) in seen for t, seen in zip(terms, occupied, strict=True))]
    values = {cell: sum(weight for j, weight in form if j <= cell) for cell in left}
    face = {cell for cell, value in values.items() if value == 0}
    _require(inner <= face and min(values.values(), default=0) >= 0, "a form that is least, and 0, on the data")

    dimension = _dimension(face, parameters)
    _require(inner == face or _dimension(inner, parameters) == dimension, "cells that span the face")
    claims = [certificate[key] for key in ("face_dimension", "facial_set_size", "mle_exists")]
    _require(claims == [dimension, len(face), face == allowed], "what it claims")


def _margins(tables: list[Counts], cliques: list[list[int]], parameters: list[Cell]) -> list[Any]:
    """The margins (N, t) of clique tables, after checking that they are the margins of one whole table."""
    for number, clique in enumerate(cliques[1:], 1):
        shared = set(clique) & set().union(*cliques[:number])
        parent = next((other for other in range(number) if shared <= set(cliques[other])), None)
        agree = parent is not None and _margin(tables[number], shared) == _margin(tables[parent], shared)
        _require(agree, "tables that agree along a junction tree")
    holders = [[t for t, c in zip(tables, cliques, strict=True) if dict(j).keys() <= set(c)] for j in parameters]
    _require(all(holders), "cliques that hold every term")
    return [sum(n for cell, n in held[0].items() if j <= cell) for j, held in zip(parameters, holders, strict=True)]


def _margin(table: Counts, variables: Collection[int]) -> Counts:
    sums: Counter[Cell] = Counter()
    for cell, count in table.items():
        sums[_on(cell, variables)] += count
    return sums


def _on(cell: Cell, variables: Collection[int]) -> Cell:
    return frozenset(pair for pair in cell if pair[0] in variables)


def _parameter(cell: Cell) -> Cell:
    return frozenset(pair for pair in cell if pair[1])


def _paper_order(j: Cell) -> tuple[object, ...]:
    return len(j), sorted(dict(j)), sorted(j, reverse=True)


def _dimension(cells: Iterable[Cell], parameters: list[Cell]) -> int:
    return int(flint.fmpz_mat([[int(j <= cell) for j in parameters] for cell in cells]).rank()) - 1


def _require(holds: object, what: str) -> None:
    limits.checkpoint()
    if not holds:
        raise ProofError(f"With all the cells listed, the certificate does not have {what}.")
