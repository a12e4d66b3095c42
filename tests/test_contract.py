"""One contract for every public name. Names are found in `polyface.__all__`, and values in their examples."""

import ast
import collections
import contextlib
import doctest
import functools
import inspect
import io
import json
import pickle
import re
import sys

import pytest

import polyface
from polyface import Model
from polyface.notation.report import Reportable

# These belong to the engines, and are no results.
WORKING_TYPES = ["SparseForm", "Structure"]

PUBLIC = {name: getattr(polyface, name) for name in polyface.__all__}
FUNCTIONS = {name: one for name, one in PUBLIC.items() if inspect.isfunction(inspect.unwrap(one))}
CLASSES = {name: one for name, one in PUBLIC.items() if inspect.isclass(one) and not issubclass(one, Exception)}


def is_ours(kind):
    return kind.__module__.startswith("polyface.")


def members(kind):
    """The public methods and properties of a class, as functions."""
    for name in dir(kind):
        found = inspect.getattr_static(kind, name)
        function = getattr(found, "fget", None) or getattr(found, "func", None) or getattr(found, "__func__", found)
        if not name.startswith("_") and inspect.isfunction(function) and is_ours(function):
            yield name, function


def is_documented(kind, member):
    return any(vars(base)[member].__doc__ for base in kind.__mro__ if member in vars(base))


def callables(name):
    return [FUNCTIONS[name]] if name in FUNCTIONS else [function for _, function in members(CLASSES[name])]


def parameters(function):
    return [one for one in inspect.signature(function).parameters.values() if one.name not in ("self", "cls")]


def words(annotation):
    return set(re.findall(r"\w+", str(annotation)))


def sections(subject):
    _, *parts = re.split(r"^(\w[\w ]*)\n-{3,}\n", inspect.getdoc(subject) or "", flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))


# What the examples do


class Recording(ast.NodeTransformer):
    """Turns f(x) into _call(f, x)."""

    def visit_Lambda(self, node):
        return node  # it may be sent to a worker

    visit_FunctionDef = visit_Lambda

    def visit_Call(self, node):
        self.generic_visit(node)
        return ast.Call(ast.Name("_call", ast.Load()), [node.func, *node.args], node.keywords)


@functools.cache
def run_example(name):
    """The calls that a name's example makes, each with its result, and the values that it shows or keeps."""
    calls, values = [], []

    def call(function, /, *arguments, **options):
        values.append(result := function(*arguments, **options))
        calls.append((function, arguments, options, result))
        return result

    scope = {**vars(sys.modules[PUBLIC[name].__module__]), "_call": call, "_show": values.append}
    given = set(scope)
    for example in doctest.DocTestParser().get_examples(inspect.getdoc(PUBLIC[name]) or ""):
        if example.exc_msg is None and not example.options.get(doctest.SKIP):
            tree = Recording().visit(ast.parse(example.source))
            if isinstance(last := tree.body[-1], ast.Expr):
                last.value = ast.Call(ast.Name("_show", ast.Load()), [last.value], [])
            with contextlib.redirect_stdout(io.StringIO()):
                exec(compile(ast.fix_missing_locations(tree), name, "exec"), scope)  # noqa: S102 (our own docstrings)
    return calls, [*values, *(scope[key] for key in sorted(scope.keys() - given))]


def instances(name):
    """Values of a class, from its own example or else from those of the other names."""
    kind = CLASSES[name]
    for source in [name, *sorted({*FUNCTIONS, *CLASSES} - {name})]:
        waiting, found = collections.deque((value, 0) for value in run_example(source)[1]), {}
        while waiting:
            value, depth = waiting.popleft()
            if isinstance(value, kind):
                found.setdefault(type(value), value)
            elif depth < 3 and isinstance(value, tuple | list):
                waiting += ((item, depth + 1) for item in value[:5])
            elif depth < 3 and is_ours(type(value)) and not inspect.isclass(value):
                waiting += ((item, depth + 1) for item in getattr(value, "__dict__", {}).values())
        if found:
            return list(found.values())
    pytest.fail(f"No example makes a {name}.")


# The promises


def has_a_numpydoc_docstring(name):
    subject = PUBLIC[name]
    found = sections(subject)
    assert ">>>" in found.get("Examples", "")
    if name in FUNCTIONS:
        listed = words(" ".join(re.findall(r"^\S.*", found.get("Parameters", ""), flags=re.MULTILINE)))
        assert {one.name for one in parameters(subject)} <= listed
        assert found.keys() & {"Returns", "Yields"} or inspect.signature(subject).return_annotation in (None, "None")
    else:
        assert [member for member, _ in members(subject) if not is_documented(subject, member)] == []


def takes_the_text_of_a_model(name):
    fields = [CLASSES[name].__init__] if name == "SymmetryGroup" else []
    annotations = [words(one.annotation) for function in [*callables(name), *fields] for one in parameters(function)]
    assert not [one for one in annotations if "Model" in one and not one & {"str", "Callable", "Conjecture"}]

    def as_text(value):
        return str(value) if isinstance(value, Model) and value.variables and Model(str(value)) == value else value

    for function, arguments, options, result in run_example(name)[0]:
        if function is PUBLIC[name] and any(as_text(one) is not one for one in arguments):
            assert type(function(*map(as_text, arguments), **options)) is type(result)


@functools.cache
def our_classes():
    """All but those of which reports are made."""
    modules = [module for key, module in list(sys.modules.items()) if key.startswith("polyface.")]
    found = (one for module in modules for one in vars(module).values() if inspect.isclass(one) and is_ours(one))
    return {one.__name__: one for one in found if not one.__module__.startswith("polyface.notation")}


def classes_named(annotation, owner):
    """Our classes in an annotation. A name that the owner's module knows to be something else is none of them."""
    known = vars(sys.modules[owner.__module__])
    named = words(annotation) & our_classes().keys()
    return {word for word in named if known.get(word, our_classes()[word]) is our_classes()[word]}


def returns_exported_types(name):
    named = set().union(*(classes_named(inspect.signature(one).return_annotation, one) for one in callables(name)))
    if kind := CLASSES.get(name):
        documented = words(sections(kind).get("Attributes", ""))
        fields = inspect.get_annotations(kind).items()
        named = named.union(*(classes_named(annotation, kind) for field, annotation in fields if field in documented))
    assert sorted(named - {*PUBLIC, *WORKING_TYPES}) == []


def pickles(name):
    for value in instances(name):
        copy = pickle.loads(pickle.dumps(value))
        assert (type(copy), repr(copy)) == (type(value), repr(value))


def has_every_format(name):
    # A named tuple only pairs other results, which have the formats.
    returned = [inspect.signature(function).return_annotation for function in FUNCTIONS.values()]
    if hasattr(CLASSES[name], "_fields") and name not in returned and CLASSES[name] not in returned:
        return
    for value in instances(name):
        assert isinstance(value, Reportable)
        assert value.latex().strip()
        assert value._repr_html_() or value._repr_latex_()
        json.dumps(value.to_json(), allow_nan=False)


PROMISES = [
    *(
        (promise, name)
        for promise in (has_a_numpydoc_docstring, takes_the_text_of_a_model, returns_exported_types)
        for name in {**FUNCTIONS, **CLASSES}
    ),
    *((promise, name) for promise in (pickles, has_every_format) for name in CLASSES),
]


@pytest.mark.parametrize(
    ("promise", "name"),
    [
        pytest.param(
            promise,
            name,
            id=f"{name}-{promise.__name__}",
        )
        for promise, name in PROMISES
    ],
)
def test_the_contract(promise, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    promise(name)
