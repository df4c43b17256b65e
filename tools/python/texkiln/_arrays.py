"""Turns what a caller passes as an array into a NumPy array. The library checks its shape and values."""

import os
from collections.abc import Callable
from typing import Any, Protocol, TypeAlias

import numpy as np


class SupportsDLPack(Protocol):
    """A tensor of PyTorch, JAX or another library."""

    def __dlpack_device__(self) -> object: ...


# Importing numpy.typing would add to the import time.
Array: TypeAlias = "np.ndarray[Any, np.dtype[Any]]"
ArrayLike: TypeAlias = "np.typing.ArrayLike | SupportsDLPack"
NamedArray: TypeAlias = "tuple[str, Array]"
PathLike: TypeAlias = str | os.PathLike[str]
Progress: TypeAlias = Callable[[str, float], object]


def is_tensor(value: object) -> bool:
    return isinstance(value, np.ndarray) or hasattr(value, "__dlpack__")


def convert_array(name: str, value: object) -> NamedArray:
    """Return `value` as an array in native byte order, without a copy if it is an array or a tensor already."""
    source: Any = value
    try:
        if is_tensor(source) and not isinstance(source, np.ndarray):
            array = np.from_dlpack(source.detach() if getattr(source, "requires_grad", False) else source)
        else:
            array = np.asarray(source)
    except (BufferError, RuntimeError, TypeError) as error:
        raise TypeError(
            f"{name}: expected an array, or a tensor on the CPU with a dtype of NumPy's: {error}"
        ) from error
    except ValueError as error:
        raise ValueError(f"{name}: expected a rectangular array: {error}") from error
    if array.dtype.kind == "f" and array.itemsize > 8:
        with np.errstate(over="ignore"):
            array = array.astype(np.float64)
    elif not array.dtype.isnative:
        array = array.astype(array.dtype.newbyteorder("="))
    return name, array


def encode_text(name: str, value: object) -> bytes:
    """Return a string or a path as the file system encodes it."""
    if not isinstance(value, str | os.PathLike):
        raise TypeError(f"{name}: expected a string or a path, but it is {type(value).__name__}.")
    encoded = os.fsencode(value)
    if b"\0" in encoded:
        raise ValueError(f"{name}: contains a null character.")
    return encoded


def convert_image(name: str, value: object) -> "bytes | NamedArray":
    """Return an image, which is a path or an array, as the extension takes it."""
    return encode_text(name, value) if isinstance(value, str | os.PathLike) else convert_array(name, value)
