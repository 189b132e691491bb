"""Exported functions: their signatures, and the conversion of their arguments."""

import inspect
import keyword
import operator
from collections.abc import Mapping
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import aligned_zeros, as_array, contiguous_copy, elements, to_dtype
from ._native import NativeFunction, Program

if TYPE_CHECKING:
    from typing import Self

    from ._module import Request

_NUMBERS: dict[str, type] = {"b": bool, "i": int, "u": int, "f": float}


def _annotation(dtype: np.dtype[Any] | None) -> Any:
    """That of a value."""
    if dtype is None or dtype.names is None:
        return None if dtype is None else _NUMBERS[dtype.kind]
    return "Any"


def _is_vector(dtype: np.dtype[Any]) -> bool:
    return dtype.names == ("v",) and dtype["v"].ndim == 1


def _fill(name: str, record: NDArray[Any], value: Any) -> None:
    """A struct comes as a record, a mapping or a sequence of its members, and a short vector as a sequence."""
    names = record.dtype.names
    if names is None or record.ndim or getattr(value, "dtype", None) == record.dtype:
        record[...] = value
    elif isinstance(value, Mapping):
        if value.keys() != set(names):
            raise TypeError(f"`{name}` has the members {', '.join(names)}")
        for member in names:
            _fill(f"{name}.{member}", record[member], value[member])
    elif _is_vector(record.dtype) and np.shape(value) == record["v"].shape:
        record["v"] = value
    elif _is_vector(record.dtype) or not hasattr(value, "__len__") or len(value) != len(names):
        count = record["v"].size if _is_vector(record.dtype) else len(names)
        raise TypeError(f"`{name}` takes {count} values")
    else:
        _fill(name, record, dict(zip(names, value, strict=True)))


class _Parameter:
    def __init__(self, description: dict[str, Any]) -> None:
        self.name: str = description["name"]
        self.passing: str = description["passing"]
        self.alignment: int = description["alignment"]
        self.dtype = to_dtype(description["dtype"]) if description["dtype"] else None
        self.is_record = self.passing == "value" and self.dtype is not None and self.dtype.names is not None
        self.elements = elements(self.dtype, self.alignment)

    def native(self) -> tuple[str, tuple[Any, Any]]:
        if self.passing == "value" and self.dtype is not None and not self.is_record:
            return self.name, (self.dtype.kind, self.dtype.itemsize)
        return self.name, (self.elements, self.passing == "read")

    def signature(self) -> inspect.Parameter:
        annotation = _annotation(self.dtype) if self.passing == "value" else "NDArray[Any] | None"
        if self.passing != "value" and self.dtype is not None and self.dtype.base.names is None:
            annotation = f"NDArray[np.{self.dtype.base.name.replace('bool', 'bool_')}] | None"
        name = self.name + "_" if keyword.iskeyword(self.name) or self.name == "self" else self.name
        return inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD, annotation=annotation)

    def value(self, argument: Any, dtype: np.dtype[Any]) -> Any:
        if self.is_record:
            record = aligned_zeros((), dtype, self.alignment)
            _fill(self.name, record, argument)
            return record
        if dtype.kind == "b":
            return bool(argument)
        if not hasattr(argument, "__float__" if dtype.kind == "f" else "__index__"):
            kind = "a number" if dtype.kind == "f" else "an integer"
            raise TypeError(f"`{self.name}` takes {kind}, not {type(argument).__name__}")
        if dtype.kind == "f":
            return float(argument)
        number, limits = operator.index(argument), np.iinfo(dtype)
        if not limits.min <= number <= limits.max:
            raise OverflowError(f"`{self.name}` is {dtype}, which cannot hold {number}")
        return number


class Function(NativeFunction):
    """An exported function. A call releases the GIL."""

    def __new__(cls, program: Program, description: dict[str, Any], request: "Request") -> "Self":
        parameters = _parameters_of(description)
        result = to_dtype(description["result"]) if description["result"] else None
        number = None if result is None or result.names else (result.kind, result.itemsize)
        converts = description["entry"] is None or any(it.is_record for it in parameters)
        return super().__new__(cls, program, description["entry"], [it.native() for it in parameters], number, converts)

    def __init__(self, program: Program, description: dict[str, Any], request: "Request") -> None:
        self._request, self._refusal = request, description["refusal"]
        self._parameters = _parameters_of(description)
        # A result that is a struct is written to the first.
        self._given = self._parameters[len(self._parameters) - len(description["parameters"]) :]
        result = _annotation(to_dtype(description["result"]) if description["result"] else None)
        self.__name__ = self.__qualname__ = description["name"]
        self.__doc__ = description["comment"] or None
        self.__signature__ = inspect.Signature([it.signature() for it in self._given], return_annotation=result)

    def __get__(self, instance: object, owner: type | None = None) -> "Function":
        """Makes `help` take this for a routine. As an attribute of a class it binds nothing."""
        return self

    def __repr__(self) -> str:
        return f"<abreast function {self.__name__}{self.__signature__}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return self._request.restore_function, (self.__name__,)

    def _stub(self) -> str:
        signature = str(self.__signature__).replace("'", "").replace("(", "(self, " if self._given else "(self", 1)
        return f"    def {self.__name__}{signature}:\n        {self.__doc__ or ''!r}\n"

    def _convert(self, positional: tuple[Any, ...], named: dict[str, Any] | None) -> Any:
        if self._refusal:
            raise ValueError(f"`{self.__name__}` needs `checked=False`, since it {self._refusal}")
        names = [it.name for it in self._given]
        rest = names[len(positional) :]
        named = {key if key in names else key.removesuffix("_"): value for key, value in (named or {}).items()}
        if len(positional) > len(names) or named.keys() != set(rest):
            raise TypeError(f"{self.__name__}() takes ({', '.join(names)})")
        results = self._parameters[: len(self._parameters) - len(names)]
        converted: list[Any] = [aligned_zeros((), it.dtype, it.alignment) for it in results if it.dtype is not None]
        arrays, copied = {}, []
        for parameter, argument in zip(self._given, [*positional, *(named[name] for name in rest)], strict=True):
            if parameter.passing == "value" and parameter.dtype is not None:
                argument = parameter.value(argument, parameter.dtype)
            elif argument is not None:
                argument = arrays[len(converted)] = as_array(parameter.name, argument, parameter.dtype)
                if not (self._request.checked or argument.flags.writeable or parameter.passing == "read"):
                    raise ValueError(f"`{parameter.name}` is read-only, and the code may write it")
                if parameter.elements.view(argument) is None:
                    copied.append(len(converted))
                    argument = contiguous_copy(argument, parameter.alignment)
            converted.append(argument)
        overlapping = _share_copies(arrays, copied, converted)
        if overlapping and not self._request.checked:
            raise ValueError("an array that is not contiguous overlaps another argument")
        result = self._run(tuple(converted), overlapping)
        for position in copied:
            is_written = self._parameters[position].passing == "write" and arrays[position].flags.writeable
            if is_written and position not in overlapping:
                arrays[position][...] = converted[position]
        return result if not results else converted[0]["v"] if _is_vector(converted[0].dtype) else converted[0][()]


def _parameters_of(function: dict[str, Any]) -> list[_Parameter]:
    result = {"name": "the result", "passing": "value", "dtype": function["result"]}
    results = [{**result, "alignment": function["result_alignment"]}] if isinstance(function["result"], dict) else []
    return [_Parameter(it) for it in results + function["parameters"]]


def _share_copies(arrays: dict[int, NDArray[Any]], copied: list[int], converted: list[Any]) -> list[int]:
    """Gives one view one copy, for work in place. Returns the positions of those that share memory in other ways."""
    overlapping = []
    for first, second in combinations(arrays, 2) if copied else ():
        if (
            first in copied
            and second in copied
            and arrays[first].__array_interface__ == arrays[second].__array_interface__
        ):
            converted[second] = converted[first]
        elif (first in copied or second in copied) and np.shares_memory(arrays[first], arrays[second]):
            overlapping += [first, second]
    return overlapping
