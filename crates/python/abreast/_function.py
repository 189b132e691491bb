"""Calls of exported functions, with their arguments checked."""

import ctypes
import operator
from typing import Any

import numpy as np

from ._arrays import address_of, to_dtype
from ._native import Program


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
        if argument is None:
            return ctypes.c_void_p(None)
        return ctypes.c_void_p(address_of(self.name, argument, self.dtype, self.alignment, self.passing == "write"))

    def _number(self, argument: Any, dtype: np.dtype[Any]) -> Any:
        if dtype.kind not in "iu":
            return argument
        number, limits = operator.index(argument), np.iinfo(dtype)
        if not limits.min <= number <= limits.max:
            raise OverflowError(f"`{self.name}` is {dtype}, which cannot hold {number}")
        return number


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
