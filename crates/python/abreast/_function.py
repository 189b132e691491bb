"""Calls of exported functions, with their arguments checked."""

import ctypes
import operator
from typing import Any

import numpy as np

from ._native import Program


def to_dtype(description: Any) -> np.dtype[Any]:
    """The dtype that src/describe.rs describes."""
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


def _scalar_ctype(dtype: np.dtype[Any]) -> Any:
    if dtype.kind not in "biuf" or dtype == np.float16:
        raise TypeError(f"{dtype} cannot be passed by value to or from Python; use a pointer or a reference")
    return np.ctypeslib.as_ctypes_type(dtype)


class _Parameter:
    def __init__(self, description: dict[str, Any]) -> None:
        self.name: str = description["name"]
        self.passing: str = description["passing"]
        self.alignment: int = description["alignment"]
        self.dtype = to_dtype(description["dtype"]) if description["dtype"] else None

    def convert(self, argument: Any) -> Any:
        if self.passing == "value" and self.dtype is not None:
            return _scalar_ctype(self.dtype)(self._number(argument, self.dtype))
        return ctypes.c_void_p(None if argument is None else self._address(argument))

    def _number(self, argument: Any, dtype: np.dtype[Any]) -> Any:
        if dtype.kind not in "iu":
            return argument
        number, limits = operator.index(argument), np.iinfo(dtype)
        if not limits.min <= number <= limits.max:
            raise OverflowError(f"`{self.name}` is {dtype}, which cannot hold {number}")
        return number

    def _address(self, array: Any) -> int:
        if not isinstance(array, np.ndarray):
            raise TypeError(f"`{self.name}` takes a NumPy array, not {type(array).__name__}")
        if self.dtype is not None:
            if array.dtype != self.dtype.base:
                raise TypeError(f"`{self.name}` takes an array of {self.dtype.base}, not {array.dtype}")
            if self.dtype.shape and array.shape[-self.dtype.ndim :] != self.dtype.shape:
                raise ValueError(f"the shape of `{self.name}` must end in {self.dtype.shape}, and is {array.shape}")
        if not array.flags.c_contiguous:
            raise ValueError(f"`{self.name}` must be contiguous, in C order; see numpy.ascontiguousarray")
        if not array.flags.aligned or array.ctypes.data % self.alignment:
            raise ValueError(f"`{self.name}` must be aligned to {max(self.alignment, array.dtype.alignment)} bytes")
        if self.passing == "write" and not array.flags.writeable:
            raise ValueError(f"`{self.name}` is read-only, and the parameter is not `const`")
        return array.ctypes.data


class Function:
    """An exported function. A call releases the GIL. Nothing checks that the code stays within its arrays."""

    def __init__(self, program: Program, description: dict[str, Any]) -> None:
        # The code lives as long as the program.
        self._program = program
        self._address: int = description["address"]
        self._parameters = [_Parameter(parameter) for parameter in description["parameters"]]
        self._result = to_dtype(description["result"]) if description["result"] else None
        self.__name__: str = description["name"]

    def __call__(self, *positional: Any, **named: Any) -> Any:
        names = [parameter.name for parameter in self._parameters]
        if len(positional) > len(names) or named.keys() != set(names[len(positional) :]):
            raise TypeError(f"{self.__name__}() takes ({', '.join(names)})")
        given = [*positional, *(named[name] for name in names[len(positional) :])]
        arguments = [parameter.convert(argument) for parameter, argument in zip(self._parameters, given)]
        result = None if self._result is None else _scalar_ctype(self._result)
        return ctypes.CFUNCTYPE(result, *map(type, arguments))(self._address)(*arguments)
