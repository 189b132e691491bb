"""Ufuncs of element-wise functions."""

import copyreg
import gc
from typing import Any

import numpy as np

from ._function import Function
from ._native import Loops

_RENAMED = {"float32": "float", "float64": "double"}


def loops(overloads: list[dict[str, Any]]) -> tuple[bytes, list[str]]:
    """The source of an exported loop over each overload, and their names. NumPy takes the first loop that fits."""
    signatures = [[it["dtype"] for it in overload["parameters"]] + [overload["result"]] for overload in overloads]
    if len(set(map(len, signatures))) > 1:
        raise TypeError(f"the overloads of `{overloads[0]['name']}` differ in their numbers of parameters")
    signatures.sort(key=lambda types: [np.dtype(it).num if it != "float16" else 10.5 for it in types])
    text, names = "\n", [f"abreast_loop_{number}" for number in range(len(signatures))]
    for name, types in zip(names, signatures, strict=True):
        arrays = "".join(f"uniform {_RENAMED.get(it, it)} abreast_{place}[], " for place, it in enumerate(types))
        *operands, result = (f"abreast_{place}[abreast_i]" for place in range(len(types)))
        text += f"export void {name}({arrays}uniform int abreast_n) {{ foreach (abreast_i = 0 ... abreast_n) "
        text += f"{result} = {overloads[0]['name']}({', '.join(operands)}); }}\n"
    return text.encode(), names


def make(name: str, functions: list[Function], recipe: tuple[Any, ...]) -> np.ufunc:
    def types(function: Function) -> list[tuple[int, int]]:
        return [(it.dtype.num, it.dtype.itemsize) for it in function._parameters[:-1] if it.dtype is not None]

    return Loops(name, f"`{name}`, for each element.", [(it, types(it)) for it in functions], recipe).ufunc()


def _reduce(ufunc: np.ufunc) -> Any:
    """Other ufuncs are pickled by their names."""
    recipes = [it.recipe for it in gc.get_referents(ufunc) if isinstance(it, Loops)]
    return recipes[0] if recipes else _reduce_others(ufunc)


_reduce_others = copyreg.dispatch_table.get(np.ufunc, lambda ufunc: ufunc.__reduce__())
copyreg.pickle(np.ufunc, _reduce)
