"""Runs of shaders, with their resources checked."""

import inspect
import keyword
import operator
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import aligned_zeros, as_array, contiguous_copy, elements, to_dtype
from ._native import Elements, NativeShader

if TYPE_CHECKING:
    from ._module import Request

_Memory = tuple[int, int, bool, tuple[int, ...] | None]
# What must outlive a call, each with the array that it is to be copied back to.
_Held = list[tuple[NDArray[Any], NDArray[Any] | None]]


class _Resource:
    def __init__(self, description: dict[str, Any]) -> None:
        self.name: str = description["name"]
        self.length: int | None = description["length"]
        self.is_used: bool = description["is_used"]
        self.is_written: bool = description["is_written"]
        self.scalar = np.dtype(description["scalar"]) if description["scalar"] else None
        self.dtype = to_dtype(description["dtype"]) if description.get("dtype") else None
        self.alignment: int = description.get("alignment", self.scalar.itemsize if self.scalar else 1)
        self.least_bytes: int = description.get("least_bytes", 0)
        self.dimensions: int = description.get("dimensions", 0)
        self.channels: int = description.get("channels", 0)
        self.members = set(self.dtype.names) if self.dtype is not None and self.dtype.names else None
        # A block of one kind of number may also come as a plain array of them.
        dtypes = [it for it in (self.scalar, self.dtype) if it is not None]
        self.forms: list[Elements] = [elements(it, self.alignment) for it in dtypes or [None]]

    def memories(self, argument: Any, held: _Held) -> list[_Memory]:
        if argument is None:
            return []
        if self.length is None:
            return [self.memory(argument, held)]
        if not isinstance(argument, Sequence) or len(argument) > self.length:
            raise TypeError(f"`{self.name}` takes a list of up to {self.length} arrays")
        return [self.memory(it, held) for it in argument]

    def memory(self, array: Any, held: _Held) -> _Memory:
        view = self.forms[0].view(array) or self.forms[-1].view(array)
        if view is None:
            return self.memory(self._convert(array, held), held)
        address, size, is_writeable = view
        if self.is_written and not is_writeable:
            raise ValueError(f"`{self.name}` is read-only, and the code may write it")
        if size < self.least_bytes:
            raise ValueError(f"`{self.name}` takes at least {self.least_bytes} bytes, not {size}")
        return address, size, self.is_written, self._sides(array.shape) if self.dimensions else None

    def _convert(self, argument: Any, held: _Held) -> NDArray[Any]:
        if isinstance(argument, dict | Mapping):
            array = self._record(argument)
        else:
            array = as_array(self.name, argument, None)
            is_plain = self.dtype is None or (self.scalar is not None and array.dtype == self.scalar)
            array = as_array(self.name, array, self.scalar if is_plain else self.dtype)
        if self.forms[-1].view(array) or self.forms[0].view(array):
            held.append((array, None))
        else:
            held.append((contiguous_copy(array, self.alignment), array if self.is_written else None))
        return held[-1][0]

    def _record(self, members: Mapping[str, Any]) -> NDArray[Any]:
        if self.dtype is None or self.members is None or self.is_written:
            raise TypeError(f"`{self.name}` takes a NumPy array; only a block that is read takes a mapping")
        if members.keys() != self.members:
            raise TypeError(f"`{self.name}` has the members {', '.join(self.dtype.names or ())}")
        record = np.zeros((), self.dtype) if self.alignment <= 16 else aligned_zeros((), self.dtype, self.alignment)
        for name, value in members.items():
            record[name] = value
        return record

    def _sides(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        if shape[self.dimensions :] != (self.channels,) and (self.channels, len(shape)) != (1, self.dimensions):
            axes = ", ".join(["depth", "height", "width"][-self.dimensions :])
            raise ValueError(f"the shape of `{self.name}` must be ({axes}, {self.channels}), and is {shape}")
        return (*reversed(shape[: self.dimensions]), 1, 1)[:3]


_PIXELS = _Resource(
    {"name": "pixels", "length": None, "is_used": True, "is_written": True}
    | {"scalar": "uint8", "dimensions": 2, "channels": 4}
)


class Shader:
    """An entry point. A call releases the GIL, and runs on a thread for each core where that is faster."""

    def __init__(self, native: NativeShader, interface: dict[str, Any], request: "Request") -> None:
        self._native, self._request = native, request
        self._resources = [_Resource(description) for description in interface["resources"]]
        self._names = {it.name for it in self._resources}
        self._needed = {it.name for it in self._resources if it.is_used}
        #: The size of a workgroup; `None` for a fragment shader.
        self.workgroup_size: tuple[int, ...] | None = tuple(interface["workgroup_size"] or ()) or None
        #: The size of a subgroup.
        self.width: int = interface["width"]
        self.__name__ = request.entry_point
        grid = inspect.Parameter("_grid", inspect.Parameter.POSITIONAL_ONLY, annotation="Any")
        named = [
            inspect.Parameter(it.name, inspect.Parameter.KEYWORD_ONLY, annotation="Any").replace(
                default=inspect.Parameter.empty if it.is_used else None
            )
            for it in {it.name: it for it in self._resources}.values()
            if it.name.isidentifier() and not keyword.iskeyword(it.name)
        ]
        self.__signature__ = inspect.Signature([grid, *named], return_annotation=None)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._request.restore_function, (self.__name__,)

    def _stub(self) -> str:
        signature = str(self.__signature__).replace("'", "").replace("(", "(self, ", 1)
        return f"    def {self.__name__}{signature}: ...\n"

    def __call__(self, grid: Any, /, **resources: Any) -> None:
        """`grid` is one to three counts of workgroups, or the array of bytes that a fragment shader draws into."""
        if not self._needed <= resources.keys() <= self._names:
            raise TypeError(f"the shader takes the resources ({', '.join(it.name for it in self._resources)})")
        held: _Held = []
        memory = [it.memories(resources.get(it.name), held) for it in self._resources]
        if self.workgroup_size is None:
            self._native.draw(memory, _PIXELS.memory(grid, held))
        elif isinstance(grid, int):
            self._native.dispatch(memory, grid, 1, 1)
        else:
            counts = [operator.index(count) for count in (grid if isinstance(grid, tuple) else np.atleast_1d(grid))]
            if not 1 <= len(counts) <= 3:
                raise ValueError("a dispatch has one to three counts of workgroups")
            self._native.dispatch(memory, *[*counts, 1, 1][:3])
        for copy, original in held:
            if original is not None:
                original[...] = copy
