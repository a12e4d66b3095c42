"""The formats of a named tuple, which cannot inherit them."""

import math
from collections.abc import Mapping
from fractions import Fraction
from typing import Any, TypeVar

from polyface.notation import text
from polyface.notation.inline import Inline, Math, joined
from polyface.notation.report import Paragraph, Report, Reportable

Kind = TypeVar("Kind", bound=type)


def record(kind: Kind) -> Kind:
    """Make a named tuple `Reportable`, by its fields unless it has methods of its own. It still prints as a tuple."""
    inherited = {name: vars(Reportable)[name] for name in ("text", "latex", "_repr_html_", "_repr_latex_")}
    for name, method in {"report": _report, "to_json": _to_json, **inherited}.items():
        if name not in vars(kind):
            setattr(kind, name, method)
    Reportable.register(kind)
    return kind


def _report(self: Any) -> Report:
    """Describe each field under its name."""
    return Report(*(_described(name.replace("_", " ").capitalize(), value) for name, value in self._asdict().items()))


def _described(name: str, value: Any) -> Report:
    if isinstance(value, Reportable):
        return Report(f"{name}:", value.report())
    return Report(Paragraph((f"{name}: ", _inline(value))))


def _inline(value: Any) -> Inline:
    if isinstance(value, Mapping):
        return Math.cell(value) if value else "none"
    if isinstance(value, tuple):
        return joined(", ", value) or "none"
    return Math.decimal(value) if isinstance(value, float) else value


def _to_json(self: Any) -> dict[str, Any]:
    """Give the fields, with null for a number that is not finite."""
    fields = self._asdict().items()
    return {name: None if isinstance(one, float) and not math.isfinite(one) else plain(one) for name, one in fields}


def plain(value: Any) -> Any:
    """Results, fractions and collections of them, as data that `json.dumps` accepts."""
    if isinstance(value, Reportable):
        return value.to_json()
    if isinstance(value, Mapping):
        return {key: plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    return text.number(value) if isinstance(value, Fraction) else value
