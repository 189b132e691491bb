"""The types of arrays, and the conversions that let native code use them."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._native import Elements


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


def elements(dtype: np.dtype[Any] | None, alignment: int) -> Elements:
    return Elements(None, (), alignment) if dtype is None else Elements(dtype.base, dtype.shape, alignment)


def as_array(name: str, argument: Any, dtype: np.dtype[Any] | None) -> NDArray[Any]:
    """A view of the argument's memory, whose elements are of `dtype`, or of any type if that is `None`."""
    if isinstance(argument, np.ndarray):
        array = argument
    elif hasattr(argument, "__dlpack__"):
        try:
            array = np.from_dlpack(argument)
        except (BufferError, RuntimeError) as error:
            raise ValueError(f"the memory of `{name}` cannot be shared: {error}") from error
    else:
        try:
            array = np.asarray(memoryview(argument))
        except TypeError:
            kinds = "a NumPy array, a tensor or a buffer"
            raise TypeError(f"`{name}` takes {kinds}, not {type(argument).__name__}") from None
    if array.dtype.hasobject:
        raise TypeError(f"`{name}` takes an array of numbers, not of objects")
    if dtype is not None:
        if array.dtype != dtype.base:
            raise TypeError(f"`{name}` takes an array of {dtype.base}, not {array.dtype}")
        if dtype.shape and array.shape[-dtype.ndim :] != dtype.shape:
            raise ValueError(f"the shape of `{name}` must end in {dtype.shape}, and is {array.shape}")
    return array


def aligned_zeros(shape: tuple[int, ...], dtype: np.dtype[Any], alignment: int) -> NDArray[Any]:
    memory = np.zeros(math.prod(shape) * dtype.itemsize + alignment, np.uint8)
    return np.ndarray(shape, dtype, memory.data, -memory.ctypes.data % alignment)


def contiguous_copy(array: NDArray[Any], alignment: int) -> NDArray[Any]:
    """In C order, and as writeable as the array."""
    copy = aligned_zeros(array.shape, array.dtype, alignment)
    copy[...] = array
    copy.flags.writeable = array.flags.writeable
    return copy
