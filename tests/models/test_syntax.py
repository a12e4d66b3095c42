import igraph
import pytest
from hypothesis import given
from hypothesis import strategies as st

from polyface import InputError, LimitError, Model, example_table, strategies


@pytest.mark.parametrize(
    ("source", "brackets"),
    [
        ("[ab] [bc]", "[ab][bc]"),
        ("[AB],[BC]", "[AB][BC]"),
        ("[a b][b c]", "[ab][bc]"),
        ("[Hair][Eye]", "[Eye][Hair]"),
        ("[Hair, Eye][Sex]", "[Eye,Hair][Sex]"),
        ("[hair,eye][sex]", "[eye,hair][sex]"),
        ("[x1][x10][x2]", "[x1][x2][x10]"),
        ("[ab][a][ba]", "[ab]"),
        ("a*b + b:c", "[ab][bc]"),
        ("count ~ 1 + a*b", "[ab]"),
        ("~ (a + b + c)^2", "[ab][ac][bc]"),
        ("(a + b)^5", "[ab]"),
        ("(a + b)*(c + d)", "[ac][ad][bc][bd]"),
        ("a*b*c - a:b:c", "[ab][ac][bc]"),
        ("(a + b + c)^2 - a:b - a:c", "[a][bc]"),
        ("(a + b + c - a)^2 + a:b", "[ab][bc]"),
        ("(1 + a)*b + (1 + c + d)^2", "[ab][cd]"),
        ("[12][13][23]", "[1,2][1,3][2,3]"),
        ("[1,10][23]", "[1,10][23]"),
        ("n ~ C(a)*factor(b) + as.factor(c) + Q('x y')", '[a,b][c]["x y"]'),
        ("a/b + c", "[ab][c]"),
        ("(a + b)/c", "[abc]"),
        ("a/(b + c)", "[ab][ac]"),
        ("a*b/c + d - d", "[abc]"),
        ("a + b %in% a + c", "[ab][c]"),
        ("(a + b + c)**2", "[ab][ac][bc]"),
        ("(a + b + c)^. - a:b:c", "[ab][ac][bc]"),
        ("`Age group`*Région + x.1", '["Age group",Région][x.1]'),
    ],
)
def test_spellings(source, brackets):
    assert str(Model(source)) == brackets


def test_known_names_win_over_letters():
    assert Model("[ab][bc]", {"ab": 2, "bc": 3}).variables == ("ab", "bc")
    assert Model("[Age group][sex]", {"Age group": 2, "sex": 2}).variables == ("Age group", "sex")
    assert Model("[ab][bc]", {"a": 3}).shape == (3, 2, 2)
    assert Model("[abc][xy]", {"xy": 3}).variables == ("a", "b", "c", "xy")


def test_a_dot_stands_for_the_variables_of_a_table():
    levels = example_table().levels
    assert Model(".^2", levels) == Model("(Class + Sex + Age + Survived)^2", levels)
    assert Model("~ .^.", levels).is_saturated
    assert Model(". - Sex", levels).variables == ("Class", "Age", "Survived")


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("", "ends too early"),
        ("a +", "ends too early"),
        ("[ab][bc", "ends too early"),
        ("[]", "unexpected"),
        ("a ** b", "unexpected"),
        ("__import__('os')", "categorical"),
        ("log(a) + b", "no log"),
        ("[10][11]", "digit twice"),
        ("cube.ext", "polytope file"),
        ("../my cubes/cube-3.ine", "polytope file"),
        (r"C:\data\survey.csv.gz", "a table"),
        ("example:titanic", "a table"),
        ("[a*b]", "commas"),
        (".^2", "no table"),
        ("a^0", "1 or more"),
        ("a + 2", "no term"),
        ("1", "no variable"),
        ("a*b - a", "not hierarchical"),
        ("(a*b - a)*c", "not hierarchical"),
        ("a*b - 1", "always has its intercept"),
        ("0 + a*b", "always has its intercept"),
        ("(a + b + c)^2 - a:d", "Unknown variable 'd'"),
    ],
)
def test_bad_models_name_their_fault(source, cause):
    with pytest.raises(InputError, match=cause):
        Model(source)


@pytest.mark.parametrize(
    "source", ["Class*Survivd", "[Class,survived]", "[survived][Class]", ".^2 - Age:Survivd", ". - Survivd"]
)
def test_a_misspelt_variable_suggests_the_nearest(source):
    with pytest.raises(InputError, match="Did you mean 'Survived'"):
        Model(source, example_table().levels)


@pytest.mark.parametrize("source", ["(" * 999 + "a" + ")" * 999, "(" + "+".join(f"x{v}" for v in range(60)) + ")^30"])
def test_explosive_formulas_are_refused(source):
    with pytest.raises(LimitError):
        Model(source)


def test_a_variable_left_of_the_tilde_is_not_dropped():
    with pytest.raises(InputError, match="no response"):
        Model("Survived ~ Class + Sex", example_table().levels)


def test_levels_may_be_keyed_by_a_graphs_numbers_and_come_as_sets():
    assert Model.from_graph([(0, 1), (1, 2)], {0: 3, 2: 4}).shape == (3, 2, 4)
    assert Model("[a]", {"a": set("zyxwvu")}).levels["a"] == tuple("uvwxyz")


def test_a_graph_keeps_the_isolated_variables_of_its_levels():
    assert Model.from_graph([("a", "b")], {"a": 2, "b": 2, "c": 3}) == Model("[ab][c]", {"c": 3})
    assert Model.from_graph([], {"a": 2, "b": 2}) == Model("[a][b]")


def test_one_number_gives_every_variable_its_levels():
    assert Model("[ab][bc]", 3).shape == Model.from_graph([("a", "b"), ("b", "c")], 3).shape == (3, 3, 3)


def test_a_variable_may_look_like_a_file():
    assert Model("born.in", {"born.in": 3}).shape == (3,)
    assert Model("born.in + a").variables == ("a", "born.in")


def test_lists_and_graphs():
    edges = [("a", "b"), ("b", "c"), ("a", "c")]
    assert str(Model([*edges, "long"])) == "[a,b][a,c][b,c][long]"
    assert Model.from_graph(edges) == Model.from_graph(igraph.Graph.TupleList(edges)) == Model("[abc]")
    assert Model.from_graph({"a": ["b"], "c": []}) == Model("[ab][c]")


@given(strategies.models(), st.lists(st.text(min_size=1), min_size=5, max_size=5, unique=True))
def test_a_printed_model_reads_back(model, names):
    renamed = dict(zip(model.variables, names, strict=False))
    levels = {renamed[variable]: labels for variable, labels in model.levels.items()}
    odd = Model([[renamed[variable] for variable in generator] for generator in model.generators], levels)
    assert Model(str(odd), odd.levels) == odd


@given(st.text('abC1.[](),*/:+-^~` "\\', max_size=12))
def test_any_text_gives_a_model_or_a_clear_error(source):
    try:
        assert Model(source).variables
    except InputError as error:
        assert str(error)  # noqa: PT017
