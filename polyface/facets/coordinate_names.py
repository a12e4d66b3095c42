"""What the names in a claim stand for: m[a=1,b=0], m_110 and m_ab in a model, and a polyhedron's own."""

import re
import unicodedata
from collections.abc import Collection, Sequence

from polyface.errors import InputError, unknown_name
from polyface.exact import bitsets
from polyface.exact.forms import SparseForm
from polyface.geometry.polyhedron import Polyhedron
from polyface.models.model import Model
from polyface.notation import text
from polyface.tables.levels import level_position


class NamedColumns:
    """The coordinates of a polyhedron by name. As in LaTeX, x_{12} is x_12, and x_{1,2} is x_1_2."""

    def __init__(self, polyhedron: Polyhedron) -> None:
        written = [name.text for name in polyhedron.coordinate_names()]
        self.first = written[0] if written else ""
        self._columns = {name: column for column, name in enumerate(polyhedron.names or written, 1)}

    def __contains__(self, name: str) -> bool:
        return name in self._columns

    def terms(self, name: str) -> SparseForm[int]:
        """The form of one coordinate."""
        unbraced = re.sub(r"\{(.*?)\}", lambda match: match[1].replace(" ", "").replace(",", "_"), name)
        for spelling in (_as_known(name, self._columns), unbraced):
            if spelling in self._columns:
                return SparseForm({self._columns[spelling]: 1})
        raise unknown_name("coordinate", name, self._columns)


def labelled_terms(model: Model, pairs: Sequence[tuple[str, str]]) -> SparseForm[int]:
    """The coefficient in each column of m[a=1,b=0], the probability of a margin cell."""
    name = "m[" + ",".join(text.cell({variable: label}) for variable, label in pairs) + "]"
    known = {**model.levels, **{variable: (label,) for variable, label in model.constants.items()}}
    levels = {}
    for written, label in pairs:
        variable = _as_known(written, known)
        if variable in levels:
            raise InputError(f"{name} names {text.word(variable)} twice.")
        levels[variable] = level_position(known, variable, _as_known(label, known.get(variable, ())))
    return _terms(model, name, {model.variables.index(v): level for v, level in levels.items() if v in model.levels})


def subscripted_terms(model: Model, subscript: str) -> SparseForm[int]:
    """The column of the paper's m_110, or of m_ab."""
    name = f"m_{subscript}"
    numbered = subscript.isascii() and subscript.replace(",", "").isdecimal()
    return _terms(model, name, (_numbered if numbered else _lettered)(model, name, subscript))


def _as_known(word: str, known: Collection[str]) -> str:
    """An accent may be typed as a character of its own."""
    return word if word in known else unicodedata.normalize("NFC", word)


def _numbered(model: Model, name: str, subscript: str) -> dict[int, int]:
    digits = subscript.split(",") if "," in subscript or len(model.shape) == 1 else list(subscript)
    if len(digits) != len(model.shape):
        variables = ", ".join(map(text.word, model.variables))
        raise InputError(f"{name} needs one level for each of the model's variables, in the order {variables}.")
    for variable, level, size in zip(model.variables, digits, model.shape, strict=True):
        if len(level) > len(str(size)) or int(level) >= size:
            raise InputError(f"{name} gives {text.word(variable)} the level {level}; its levels are 0 to {size - 1}.")
    return {variable: level for variable, level in enumerate(map(int, digits)) if level}


def _lettered(model: Model, name: str, subscript: str) -> dict[int, int]:
    letters = subscript.replace(",", "")
    hint = "m_ab is for binary variables with one-letter names; otherwise write m[VARIABLE=LEVEL]."
    for letter in letters:
        if letter not in model.levels:
            raise InputError(f"In {name}: {unknown_name('variable', letter, model.levels)} {hint}")
        if len(model.levels[letter]) > 2:
            raise InputError(f"In {name}, {letter} has {len(model.levels[letter])} levels. {hint}")
        if letters.count(letter) > 1:
            raise InputError(f"{name} names {letter} twice.")
    return {model.variables.index(letter): 1 for letter in letters}


def _terms(model: Model, name: str, levels: dict[int, int]) -> SparseForm[int]:
    ordered = dict(sorted(levels.items()))
    if not model.key.holds(bitsets.bitset(ordered)):
        term = ":".join(text.word(model.variables[variable]) for variable in ordered)
        raise InputError(f"{name} is not a function of m, because the model has no term {term}.")
    return model.coordinates.margin_terms(ordered)
