"""How a journal knows a conjecture again: by its compiled code, and by the values that this code reads."""

import dis
import hashlib
import inspect
from collections.abc import Callable, Iterator
from fractions import Fraction
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

from polyface.errors import InputError
from polyface.models.model import Model


def fingerprint(conjecture: Callable[..., Any]) -> str:
    """A function's name with a digest, so that one which may answer differently does not inherit the old results.

    >>> fingerprint(lambda model, most=3: model.dimension < most) == fingerprint(lambda model: model.dimension < 4)
    False
    """
    if not inspect.isfunction(conjecture):
        raise _needs_a_name("it is not a plain function")
    description = _described(conjecture, conjecture.__module__, ())
    return f"{conjecture.__name__} {hashlib.sha256(ascii(description).encode()).hexdigest()[:12]}"


def _described(value: Any, module: str, outer: tuple[int, ...]) -> Any:
    """A value as nested lists that are alike in every run. The functions of other modules go by their names."""

    def each(parts: Any) -> list[Any]:
        return [_described(part, module, (*outer, id(value))) for part in parts]

    if id(value) in outer:
        return ["itself", outer.index(id(value))]
    if value is None or value is ... or isinstance(value, int | float | complex | str | bytes | Fraction | Model):
        return repr(value)
    if isinstance(value, range | slice):
        return [type(value).__name__, each([value.start, value.stop, value.step])]
    if isinstance(value, tuple | list | dict):
        return [type(value).__name__, each(value.items() if isinstance(value, dict) else value)]
    if isinstance(value, set | frozenset):
        return ["set", sorted(each(value), key=ascii)]
    if isinstance(value, CodeType):
        return [value.co_code, value.co_exceptiontable, value.co_names, each(value.co_consts)]
    if isinstance(value, FunctionType) and (value.__module__ == module or "<" in value.__qualname__):
        read = {name: value.__globals__[name] for name in _global_names(value.__code__) if name in value.__globals__}
        enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
        return each([value.__code__, value.__defaults__, value.__kwdefaults__, enclosed, read])
    if isinstance(value, ModuleType | type | FunctionType | BuiltinFunctionType):
        return [getattr(value, "__module__", None), value.__name__]
    raise _needs_a_name(f"it reads a value of the type {type(value).__name__}")


def _global_names(code: CodeType) -> Iterator[str]:
    """Unlike `inspect.getclosurevars`, this looks inside comprehensions and inner functions."""
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)


def _needs_a_name(reason: str) -> InputError:
    return InputError(
        f"The journal cannot tell this conjecture from another, because {reason}. "
        "Give it a name=, and change the name whenever the conjecture changes."
    )
