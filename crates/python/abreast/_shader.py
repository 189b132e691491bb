"""Runs of shaders, with their resources checked."""

import operator
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from ._arrays import address_of, to_dtype
from ._native import NativeShader

_Memory = tuple[int, int, list[int] | None]


class _Resource:
    def __init__(self, description: dict[str, Any]) -> None:
        self.name: str = description["name"]
        self.length: int | None = description["length"]
        self.is_used: bool = description["is_used"]
        self.is_written: bool = description["is_written"]
        self.scalar = np.dtype(description["scalar"]) if description["scalar"] else None
        self.dtype = to_dtype(description["dtype"]) if description.get("dtype") else None
        self.alignment: int = description.get("alignment", 1)
        self.least_bytes: int = description.get("least_bytes", 0)
        self.dimensions: int = description.get("dimensions", 0)
        self.channels: int = description.get("channels", 0)

    def arrays(self, argument: Any) -> list[Any]:
        if argument is None:
            return []
        if self.length is None:
            return [self._record(argument) if isinstance(argument, Mapping) else argument]
        if not isinstance(argument, Sequence) or len(argument) > self.length:
            raise TypeError(f"`{self.name}` takes a list of up to {self.length} arrays")
        return list(argument)

    def _record(self, members: Mapping[str, Any]) -> Any:
        if self.dtype is None or self.dtype.names is None or self.is_written:
            raise TypeError(f"`{self.name}` takes a NumPy array; only a block that is read takes a mapping")
        if members.keys() != set(self.dtype.names):
            raise TypeError(f"`{self.name}` has the members {', '.join(self.dtype.names)}")
        record = np.zeros((), self.dtype)
        for name, value in members.items():
            record[name] = value
        return record

    def memory(self, array: Any) -> _Memory:
        if self.dimensions:
            return image_memory(self.name, array, self.scalar, self.dimensions, self.channels, self.is_written)
        # A block of one kind of number may also come as a plain array of them.
        is_plain = self.dtype is None or (self.scalar is not None and getattr(array, "dtype", None) == self.scalar)
        address = address_of(self.name, array, self.scalar if is_plain else self.dtype, self.alignment, self.is_written)
        if array.nbytes < self.least_bytes:
            raise ValueError(f"`{self.name}` takes at least {self.least_bytes} bytes, not {array.nbytes}")
        return address, array.nbytes, None


def image_memory(name: str, array: Any, dtype: Any, dimensions: int, channels: int, is_written: bool) -> _Memory:
    address = address_of(name, array, dtype, 1, is_written)
    if array.shape[dimensions:] != (channels,) and (channels, array.ndim) != (1, dimensions):
        axes = ", ".join(["depth", "height", "width"][-dimensions:])
        raise ValueError(f"the shape of `{name}` must be ({axes}, {channels}), and is {array.shape}")
    return address, array.nbytes, [*reversed(array.shape[:dimensions]), 1, 1][:3]


class Shader:
    """An entry point. A call releases the GIL, and runs on a thread for each core."""

    def __init__(self, native: NativeShader, interface: dict[str, Any]) -> None:
        self._native = native
        self._resources = [_Resource(description) for description in interface["resources"]]
        #: The size of a workgroup; `None` for a fragment shader.
        self.workgroup_size: tuple[int, ...] | None = tuple(interface["workgroup_size"] or ()) or None
        #: The size of a subgroup.
        self.width: int = interface["width"]

    def __call__(self, grid: Any, /, **resources: Any) -> None:
        """`grid` is one to three counts of workgroups, or the array of bytes that a fragment shader draws into."""
        names, needed = [it.name for it in self._resources], {it.name for it in self._resources if it.is_used}
        if not needed <= resources.keys() <= set(names):
            raise TypeError(f"the shader takes the resources ({', '.join(names)})")
        given = [(resource, resource.arrays(resources.get(resource.name))) for resource in self._resources]
        memory = [[resource.memory(array) for array in arrays] for resource, arrays in given]
        used = [(resource.is_written, array) for resource, arrays in given for array in arrays]
        if self.workgroup_size is None:
            pixels = image_memory("pixels", grid, np.dtype(np.uint8), 2, 4, True)
            self._native.draw(memory, pixels, _overlap([*used, (True, grid)]))
        else:
            counts = [operator.index(count) for count in np.atleast_1d(grid)]
            if not 1 <= len(counts) <= 3:
                raise ValueError("a dispatch has one to three counts of workgroups")
            self._native.dispatch(memory, [*counts, 1, 1][:3], _overlap(used))


def _overlap(arrays: list[tuple[bool, Any]]) -> bool:
    """Whether an array that is written shares memory with another."""
    return any(
        (is_one_written or is_other_written) and np.may_share_memory(one, other)
        for (is_one_written, one), (is_other_written, other) in combinations(arrays, 2)
    )
