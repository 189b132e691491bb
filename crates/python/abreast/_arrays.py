"""The types of arrays, and the checks that let native code use them in place."""

from typing import Any

import numpy as np


def to_dtype(description: Any) -> np.dtype[Any]:
    """The dtype that the compiler describes in JSON."""
    if isinstance(description, str):
        return np.dtype(description)
    if isinstance(description, list):
        element = to_dtype(description[0])
        return np.dtype((element.base, (description[1], *element.shape)))
    fields = description["fields"]
    return np.dtype(
        {
            "names": [name for name, _, _ in fields],
            "formats": [to_dtype(member) for _, member, _ in fields],
            "offsets": [offset for _, _, offset in fields],
            "itemsize": description["size"],
        }
    )


def address_of(name: str, array: Any, dtype: np.dtype[Any] | None, alignment: int, is_written: bool) -> int:
    """The address of an array whose elements are of `dtype`, or of any type if that is `None`."""
    if not isinstance(array, np.ndarray):
        raise TypeError(f"`{name}` takes a NumPy array, not {type(array).__name__}")
    if array.dtype.hasobject:
        raise TypeError(f"`{name}` takes an array of numbers, not of objects")
    if dtype is not None:
        if array.dtype != dtype.base:
            raise TypeError(f"`{name}` takes an array of {dtype.base}, not {array.dtype}")
        if dtype.shape and array.shape[-dtype.ndim :] != dtype.shape:
            raise ValueError(f"the shape of `{name}` must end in {dtype.shape}, and is {array.shape}")
    if not array.flags.c_contiguous:
        raise ValueError(f"`{name}` must be contiguous, in C order; see numpy.ascontiguousarray")
    if not array.flags.aligned or array.ctypes.data % alignment:
        raise ValueError(f"`{name}` must be aligned to {max(alignment, array.dtype.alignment)} bytes")
    if is_written and not array.flags.writeable:
        raise ValueError(f"`{name}` is read-only, and the code may write it")
    return array.ctypes.data
