import pytest

from polyface import Model, Polytope, characteristic_function
from polyface.notation import latex, text
from polyface.notation.documents import latex_document
from polyface.notation.inline import Math
from polyface.notation.names import Name
from polyface.verification.theorems import verify

ODD_LABELS = ["<38", "a_b", "50%", "R&D", "#1", "$5", "{x}", "a|b", "a--b", "é", "α", r"\input{secret}", "x^2~", "[1]"]
ODD_MODEL = Model(
    [["Age group", "a_b"], ["a_b", "c"], ["Age group", "c"]], {"Age group": ["<38", "50%"], "a_b": 2, "c": 2}
)


def test_labels_come_out_as_typed(typeset):
    page = typeset(latex_document(latex.display([latex.label(label)] for label in [*ODD_LABELS, "男"])))
    lines = page.replace(" ", "").split()
    assert set(ODD_LABELS) - set(lines) == {"x^2~"}  # it prints with a hat and a tilde, which read back otherwise
    assert "[U+7537]" in lines


def test_every_character_of_the_common_scripts_compiles(typeset):
    letters = "".join(map(chr, [*range(0x500), *range(0x2000, 0x2130)]))
    rows = [letters[start : start + 6] for start in range(0, len(letters), 6)]
    body = latex.display([latex.label(row)] for row in rows) + "\n\n".join(map(latex.prose, rows))
    assert "abcde" in typeset(latex_document(body))


@pytest.mark.parametrize(
    "model", [Model("[ab][bc][ac]", {"a": 3, "b": 3, "c": 3}), Model("[abcde]"), ODD_MODEL], ids=str
)
@pytest.mark.parametrize("notation", ["paper", "labels"])
def test_facets_and_matrices_fit_the_page(typeset, model, notation):
    facets = model.polytope.facets()
    parts = [facets.latex(notation), facets.latex(notation, grouped=True), model.design_matrix().latex(notation)]
    assert typeset(latex_document("\n".join(parts))).count("≥") == 2 * len(facets)


WORDY = {
    "Highest educational qualification": ["none at all", "Upper secondary or vocational training"],
    "Employment status last year": ["employed full time", "Unemployed and looking for work"],
    "Region of usual residence": ["North", "Yorkshire and the Humber"],
}
SYMBOLIC = {"Age": ["<38", ">=38 & up"], "a_b": ["50%", "x^2~#$\\{}"], "Share": ['[é] "q"', "ß≥α--中"]}


@pytest.mark.parametrize("levels", [WORDY, SYMBOLIC], ids=["wordy", "symbolic"])
def test_long_labels_stay_on_the_page_in_every_form(typeset, levels):
    model = Model([list(levels)], levels)
    function, facets = characteristic_function(model), model.polytope.facets()
    shown = [facets, model.design_matrix(), model.moebius_inverse(), model.polytope.lattice.face([0, 7])]
    parts = [one.latex() for one in [*shown, function.cones(), function.cones()[0], function.expand()]]
    assert "conv" in typeset(latex_document("\n".join([*parts, facets.latex(grouped=True)])))


def test_long_numbers_stay_on_the_page_in_every_form(typeset):
    polytope = Polytope.from_points([(0, 0), (10**120 + 1, 1), (3, 10**110), (-5, 10**70)])
    function = characteristic_function(polytope)
    shown = [function, function.cones(), function.cones()[1], polytope.lattice.face([3]).normal_cone()]
    assert "cone" in typeset(latex_document("\n".join(one.latex() for one in shown)))


def test_a_command_does_not_hide_the_width_of_the_letters_after_it():
    assert latex.width(latex.label("≥ ten years")) == len("≥ ten years")


def test_a_report_compiles(typeset):
    assert "Theorem 5.1(3)" in typeset(latex_document(verify(ODD_MODEL).latex()))


def test_numbers_of_any_length(typeset):
    assert text.number(10**5000) == "1" + "0" * 5000
    assert typeset(latex_document(latex.display([latex.number(7 * (10**5000 - 1) // 9)]))).count("7") == 5000


def test_long_coefficients_break_across_lines(typeset):
    sevens = 7 * (10**200 - 1) // 9
    assert (
        typeset(latex_document(latex.display([Math.form([sevens, -sevens], [Name("x", "x")]).pieces()]))).count("7")
        == 400
    )


def test_labels_stay_text_in_html():
    model = Model([["<script>", "b"]])
    for shown in (model.design_matrix(), verify(model), model.aligned([[1, 2], [3, 4]])):
        assert "<script>" not in shown._repr_html_()
        assert "&lt;script&gt;" in shown._repr_html_().replace(r"{&lt;}\text{script}{&gt;}", "&lt;script&gt;")
