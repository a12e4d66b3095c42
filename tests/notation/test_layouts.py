import itertools
import math
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from polyface import Claim, InputError, Model, Polytope, facet_orbits, latex_document

TRIANGLE = Model("[ab][bc][ac]")
WIDE = Model("[ab][bc][ac]", {"c": 3})


def rows(model):
    return st.lists(st.integers(-3, 3), min_size=model.dimension + 1, max_size=model.dimension + 1).filter(any)


def laid_out(claim, layout):
    return claim.text(layout=layout).split("\n\n", 1)[1]


def grids(written):
    """The entries of each array of some LaTeX, without its headings."""
    for corner, body in re.findall(r"\{r\|r+\}(.*?) & .*?\\hline (.*?)\\end", written):
        cells = [row.replace(r"\cdot", "0").replace("{-}", "-").split(" & ")[1:] for row in body.split(r"\\")]
        yield re.findall(r"\\text\{(\w)", corner), np.array(cells, dtype=int)


@given(rows(WIDE))
def test_the_tables_of_coefficients_add_up_to_the_form_in_every_cell(row):
    claim = Claim.from_row(WIDE, row)
    tables = list(grids(claim.latex(layout="margins")))
    for cell in WIDE.cells():
        at = dict(zip("abc", cell, strict=True))
        assert sum(table[at[down], at[across]] for (down, across), table in tables) == claim.form(WIDE.vertex(cell))


@given(rows(WIDE))
def test_the_slack_table_has_the_value_at_each_vertex(row):
    claim = Claim.from_row(WIDE, row)
    ((_, table),) = grids(claim.latex(layout="slack"))
    assert all(table[a, 3 * b + c] == claim.form(WIDE.vertex((a, b, c))) for a, b, c in WIDE.cells())


@given(rows(TRIANGLE))
def test_correlators_give_a_positive_multiple_of_the_slack(row):
    claim = Claim.from_row(TRIANGLE, row)
    left, bound = laid_out(claim, "correlators").split(" <= ")
    terms = [(int(sign + (size or "1")), names) for sign, size, names in re.findall(r"(-?) ?(\d*) ?<(\w+)>", left)]
    pairs = []
    for cell in itertools.product((0, 1), repeat=3):
        total = sum(size * math.prod(1 - 2 * cell["abc".index(name)] for name in names) for size, names in terms)
        pairs.append((int(bound) - total, claim.form(TRIANGLE.vertex(cell))))
    x, y = max(pairs, key=lambda pair: abs(pair[1]))
    assert x * y > 0
    assert all(one * y == other * x for one, other in pairs)


def test_chsh_is_printed_as_physicists_print_it():
    orbits = facet_orbits("A0*B0 + A0*B1 + A1*B0 + A1*B1")
    written = laid_out(orbits[1], "correlators").split("    #")[0]
    assert re.fullmatch(r"(-?<A.B.>)( [-+] <A.B.>){3} <= 2", written)
    assert written.count("-") % 2
    assert r"\langle A_{0}B_{1}\rangle" in orbits.latex(layout="correlators")


def test_a_layout_that_does_not_apply_says_why():
    with pytest.raises(InputError, match="'c' has 3 levels"):
        facet_orbits(WIDE).latex(layout="correlators")
    square = Polytope.from_points([(0, 0), (0, 2), (2, 0), (2, 2)]).facets()
    with pytest.raises(InputError, match="needs a model"):
        square.text(layout="margins")
    assert sorted(square[:1].text(layout="slack").split()[-4:]) == [".", ".", "2", "2"]


def test_every_layout_compiles_and_fits_the_page(typeset, cli):
    labels = Model("[ab][bc][ac]", {"a": ["x", "<38"], "b": ["-1", "50%"], "c": ["z", "a_b", "$"]})
    parts = [facet_orbits(model).latex(layout=one) for model in (WIDE, labels) for one in ("margins", "slack")]
    parts.append(Model("[ab]", {"b": 30}).polytope.facets()[:2].latex(layout="slack", caption="Thirty levels"))
    wordy = Model("[abc]", {name: ["employed full time", "looking for work"] for name in "abc"})
    parts += [wordy.polytope.facets()[:1].latex(layout="slack"), Model("[ab]", {"a": 20}).coordinates.latex()]
    parts.append(cli("facets", TRIANGLE, "--layout", "correlators", "--caption", "100% Bell", "--fragment").out)
    page = typeset(latex_document("\n".join(parts)))
    assert "Table 5: Thirty levels" in page
    assert "Table 6: 100% Bell" in page


def test_the_46_classes_of_sliwa_fit_two_pages(typeset):
    orbits = facet_orbits(Model(list(itertools.product(("A0", "A1"), ("B0", "B1"), ("C0", "C1")))))
    assert (len(orbits), orbits.facet_count) == (46, 53_856)
    for layout in ("inequality", "correlators"):
        assert typeset(latex_document(orbits.latex(layout=layout))).count("\f") <= 2


def test_a_structural_zero_has_no_slack():
    facets = Model("[a][b]", structural_zeros=[{"a": 1, "b": 1}]).polytope.facets()
    tables = facets.text(layout="slack").split("\n\n")[1:]
    assert [sorted(table.split()[-5:]) for table in tables] == [[".", ".", "0", "1", "1"]] * 3
