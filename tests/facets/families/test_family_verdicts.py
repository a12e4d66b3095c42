"""Verdicts for all n, the formulas that users write, and the command."""

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from polyface import InputError, LimitError, Model, check_claims, facet_family, facet_orbits
from polyface.facets.families.count_syntax import as_formula

TRIANGLE = "[ab][bc][ac]"
MARGIN, CYCLE = "m_ab >= 0", "m_a + m_bc >= m_ab + m_ac"
n = sympy.Symbol("n")


@pytest.fixture(scope="module")
def square():
    return facet_family(TRIANGLE, "c", {"a": 3, "b": 3})


expressions = st.recursive(
    st.one_of(
        st.fractions(-5, 5, max_denominator=4).map(sympy.Rational),
        st.sampled_from([n, 2**n, 3 ** (n - 1), (-1) ** n, 2 ** (1 - 2 * n), sympy.binomial(n + 1, 3)]),
    ),
    lambda smaller: st.one_of(
        st.builds(sympy.Add, smaller, smaller), st.builds(sympy.Mul, smaller, smaller), smaller.map(lambda x: x**2)
    ),
    max_leaves=5,
)


@given(expressions, st.integers(2, 7))
def test_a_formula_has_the_values_that_sympy_gives_it(expression, value):
    formula = as_formula(expression)
    assert formula(value) == expression.subs(n, value) == formula.to_sympy().subs(n, value)
    assert as_formula(str(formula)) == formula


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("7n − 144 + 258·2^n", 1941),
        ("-2^n", -8),
        ("2^2^3", 256),
        ("n(n-1)/2", 3),
        (r"2\cdot 2^{n-1}", 8),
        ("2^n n", 24),
    ],
)
def test_formulas_as_people_write_them(written, value):
    assert as_formula(written)(3) == value


def test_a_formula_in_latex():
    assert r"\tfrac{1}{2}n^{2} - 3\cdot 2^{n}" in as_formula("n^2/2 - 3*2^n").latex()


@pytest.mark.parametrize(
    "written",
    [
        "",
        "n +",
        "1 000",
        "n^n",
        "2^(n^2)",
        "2^(n/2)",
        "1/n",
        "1/0",
        "0^n",
        "0^-1",
        "n!",
        "m",
        "2^2n",
        "1/2n",
        "C(3, n)",
    ],
)
def test_what_is_no_formula_is_refused(written):
    with pytest.raises(InputError, match="Cannot read the formula"):
        as_formula(written)


@pytest.mark.parametrize("written", ["9^9^9^9", "2^(10^9 n)", "(n + 2^n + 3^n)^999", "(" * 99 + "n" + ")" * 99])
def test_a_vast_formula_is_refused(written):
    with pytest.raises(LimitError):
        as_formula(written)


def test_a_formula_that_first_fails_late(square):
    assert square.check_count(6 * n + 9 - 18 * 2**n + 12 * 3**n).holds
    late = square.check_count(square.count.to_sympy() + sympy.binomial(n - 2, 30))
    assert (bool(late), late.levels, late.claimed - late.actual) == (False, 32, 1)


def test_a_negative_value_has_a_minus_sign(square):
    assert "gives $-2/3$ and" in square.check_count("-n/3").latex()


def test_lifts(square):
    assert [square.check_lifts(levels).levels for levels in (1, 2, 3, 4)] == [2, 3, None, None]
    witness = square.check_lifts(2).kind
    assert check_claims(witness.model, [witness.facet]).holds
    assert witness.kind.levels == {"a": 3, "b": 3, "c": 3}


def test_a_complete_list(square):
    assert square.check_complete(square.kinds)
    assert square.check_complete(facet_orbits(Model(TRIANGLE, {"a": 3, "b": 3, "c": 3})))
    assert square.check_complete(str(facet_orbits(square.member(4))))
    assert square.check_complete([MARGIN, CYCLE, square.kinds[-1].facet])


@pytest.mark.parametrize(
    ("claims", "levels", "reason"),
    [
        ([CYCLE], 2, "missing"),
        ([MARGIN], 2, "missing"),
        ([MARGIN, CYCLE], 3, "missing"),
        ([MARGIN, CYCLE, "m_a >= 0"], 2, "is no facet"),
        ([MARGIN, CYCLE, "m_a >= m_b"], 2, "violated"),
        ([MARGIN, CYCLE, "m_001 + 2 m_002 + 3 m_003 >= 0"], 3, "missing"),
    ],
)
def test_the_least_counterexample_to_a_list(square, claims, levels, reason):
    verdict = square.check_complete(claims)
    assert verdict.levels == levels
    assert reason in verdict.reason


def test_a_claim_with_two_meanings_needs_its_table(square):
    claim = "m[c=0,a=1] + 0 m[c=1] + m[c=1,a=1] >= 0"
    with pytest.raises(InputError, match="levels=N"):
        square.check_complete([MARGIN, CYCLE, claim])
    assert square.check_complete([CYCLE, claim], levels=3).levels == 3
    assert "is no facet" in square.check_complete([MARGIN, CYCLE, claim], levels=2).reason


def test_claims_that_cannot_be_read(square):
    with pytest.raises(InputError, match="levels=N"):
        square.check_complete("m[a=1,c=15] >= 0")
    assert square.check_complete([CYCLE, "m[a=1,c=15] >= 0"], levels=16).levels == 3
    with pytest.raises(InputError, match="Line 2"):
        square.check_complete("m_ab >= 0\nm_ab >=")
    with pytest.raises(InputError, match="another model"):
        square.check_complete(facet_orbits("[ab][bc]"))
    with pytest.raises(InputError, match="no claim"):
        square.check_complete("# nothing")


def test_the_command(cli, square, tmp_path):
    arguments = ["family", TRIANGLE, "--levels", "a=3,b=3", "--vary", "c"]
    plain = cli(*arguments, "--format", "json")
    assert (plain.status, plain.json) == (0, square.to_json())
    assert plain.json["powers"] == {"1": 9, "2": -18, "3": 12}
    assert cli(*arguments).out == f"{square}\n"
    (file := tmp_path / "guess.txt").write_text(f"# A guess\n{CYCLE}\n")
    judged = cli(
        *arguments, "--count", square.count, "--lifts-from", 3, "--claim", MARGIN, "--file", file, "--format=json"
    )
    assert (judged.status, judged.json["counterexample"]["levels"]) == (1, 3)
    assert [verdict["holds"] for verdict in judged.json["verdicts"]] == [True, True, False]
    assert cli(*arguments, "--count", "__import__('os')").status == 2
    assert cli(*arguments, "--limit", "chambers=2").status == 3
    assert r"\label{tab:mine}" in cli(*arguments, "--label", "tab:mine").out
