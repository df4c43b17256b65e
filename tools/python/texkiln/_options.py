"""Keyword arguments and their documentation, derived from the option declarations of the command line."""

import numbers
import os
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from texkiln import _core
from texkiln._arrays import convert_array, encode_text, is_tensor
from texkiln._messages import translate_message
from texkiln._model import Model, convert_model

if TYPE_CHECKING:
    from texkiln._core import GivenOption, Value

_Function = TypeVar("_Function", bound=Callable[..., object])


class Declaration(NamedTuple):
    name: str
    kind: str
    is_repeatable: bool
    placeholder: str
    help: str
    words: list[str]

    @property
    def is_negation(self) -> bool:
        return self.kind == "flag" and self.name.startswith("--no-")


@cache
def get_declarations(job: str) -> dict[str, list[Declaration]]:
    """Return the options of `job` by keyword. A flag and its negation share one."""
    by_keyword: dict[str, list[Declaration]] = {}
    for declaration in map(Declaration._make, _core.declared_options[job]):
        if declaration.name.startswith("--"):
            name = declaration.name.replace("--no-", "--") if declaration.is_negation else declaration.name
            by_keyword.setdefault(translate_message(name), []).append(declaration)
    return by_keyword


def document_options(*jobs: str) -> Callable[[_Function], _Function]:
    """Return a decorator that appends the options of `jobs` to a docstring."""

    def append_options(function: _Function) -> _Function:
        lines = [line.strip() for line in (function.__doc__ or "").strip().splitlines()]
        lines += [
            "",
            "Options:",
            "    progress (callable)",
            "        Receives a stage's name and its completed fraction.",
        ]
        for job in jobs:
            for keyword, declarations in get_declarations(job).items():
                lines.append(f"    {keyword} ({declarations[0].placeholder or 'bool'})")
                for declaration in declarations:
                    text = ("False: " if declaration.is_negation else "") + translate_message(declaration.help)
                    lines += [f"        {line}" for line in text.splitlines()]
        function.__doc__ = "\n".join(lines)
        return function

    return append_options


def _format_value(keyword: str, value: object, separator: bytes = b",") -> bytes:
    if is_tensor(value):
        value = convert_array(keyword, value)[1].tolist()
    if isinstance(value, bool | np.bool_):
        return b"true" if value else b"false"
    if isinstance(value, numbers.Integral):
        return b"%d" % int(value)
    if isinstance(value, numbers.Real):
        return repr(float(value)).encode()
    if isinstance(value, list | tuple | range):
        return separator.join(_format_value(keyword, item) for item in value)
    if isinstance(value, str | os.PathLike):
        return encode_text(keyword, value)
    raise TypeError(f"{keyword}: expected a string, a number or a sequence of them, but it is {type(value).__name__}.")


def _is_image(keyword: str, value: object) -> bool:
    return is_tensor(value) and convert_array(keyword, value)[1].ndim > 1


def _convert_value(keyword: str, declaration: Declaration, value: object) -> "list[Value]":
    if declaration.kind in ("path", "path_or_color", "path_assignment"):
        if isinstance(value, Model):
            return [convert_model(value)]
        if _is_image(keyword, value):
            return [convert_array(keyword, value)]
        if declaration.kind == "path_assignment" and isinstance(value, tuple) and len(value) > 1:
            return [*_convert_value(keyword, declaration, value[0]), b":", _format_value(keyword, value[1:])]
        if declaration.kind != "path_or_color":
            return [encode_text(keyword, value)]
    if keyword == "matrix":
        value = convert_matrix(keyword, value)
    return [_format_value(keyword, value, b"x" if keyword == "size" else b",")]


def convert_matrix(name: str, value: object) -> list[float]:
    """Return a 4 x 4 matrix column by column. Sixteen numbers are in that order already."""
    matrix = convert_array(name, value)[1]
    if matrix.dtype.kind not in "iuf":
        raise TypeError(f"{name}: expected a matrix of real numbers, but its dtype is {matrix.dtype}.")
    if matrix.shape not in ((4, 4), (16,)):
        raise ValueError(f"{name}: expected the shape (4, 4), but it is {matrix.shape}.")
    values = [float(element) for element in matrix.T.flat]
    if not np.isfinite(values).all():
        raise ValueError(f"{name}: the matrix must be finite.")
    return values


def _convert_option(keyword: str, declarations: list[Declaration], value: object) -> "list[GivenOption]":
    declaration = declarations[0]
    if declaration.kind == "flag":
        if not isinstance(value, bool | np.bool_):
            raise TypeError(f"{keyword}: expected True or False, but it is {type(value).__name__}.")
        return [(flag.name, []) for flag in declarations if flag.is_negation != bool(value)]
    if isinstance(value, Mapping) and declaration.kind in ("assignment", "path_assignment"):
        return [
            (declaration.name, [encode_text(keyword, name), b"=", *_convert_value(keyword, declaration, item)])
            for name, item in value.items()
        ]
    items: Iterable[object] = [value]
    if declaration.is_repeatable and declaration.kind == "number_list" and _is_image(keyword, value):
        items = list(convert_array(keyword, value)[1])
    elif declaration.is_repeatable and isinstance(value, list | tuple):
        if not value and keyword == "maps":
            raise ValueError("maps: expected at least one name.")
        if not any(isinstance(item, numbers.Real) for item in value):
            items = value
    return [(declaration.name, _convert_value(keyword, declaration, item)) for item in items]


def convert_options(job: str, options: Mapping[str, Any], model: object = None) -> "list[GivenOption]":
    """Return `options` as command-line options of `job`. None selects an option's default."""
    declarations = get_declarations(job)
    if isinstance(model, Model) and "uv" in declarations and options.get("uv") is None:
        options = {**options, "uv": model.unwrapped_uv_set}
    given = []
    for keyword, value in options.items():
        if keyword not in declarations:
            raise TypeError(f"unexpected keyword argument {keyword!r}. The options are {', '.join(declarations)}.")
        if value is not None:
            given += _convert_option(keyword, declarations[keyword], value)
    return given


def convert_model_options(job: str, options: Mapping[str, Any], model: object) -> "list[GivenOption]":
    """As convert_options(), for a job whose positional argument is the model."""
    return [("MODEL", [convert_model(model)]), *convert_options(job, options, model)]
