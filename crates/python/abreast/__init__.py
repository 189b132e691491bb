"""Compiles ISPC programs to native SIMD code, and calls them on NumPy arrays without a copy."""

import json
import os
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ._function import Function, to_dtype
from ._native import CompileError, Program

__all__ = ["CompileError", "Function", "Module", "compile"]


class Module:
    """A compiled program. Each exported function is an attribute."""

    def __init__(self, program: Program) -> None:
        interface = json.loads(program.interface())
        self._functions = {entry["name"]: Function(program, entry) for entry in interface["functions"]}
        #: The dtype of each struct that the exported functions name.
        self.dtypes: dict[str, np.dtype[Any]] = {name: to_dtype(it) for name, it in interface["structs"].items()}
        #: The enumerators of the enums that they name.
        self.constants: dict[str, int] = interface["constants"]

    def __getattr__(self, name: str) -> Function:
        functions: dict[str, Function] = self.__dict__.get("_functions", {})
        if name not in functions:
            raise AttributeError(f"the program exports no `{name}`, only: {', '.join(functions)}")
        return functions[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._functions]


def compile(
    source: str | os.PathLike[str],
    *,
    target: str = "host",
    defines: Mapping[str, object] | None = None,
    include_dirs: Iterable[str | os.PathLike[str]] = (),
) -> Module:
    """Compiles the text of a program, or the file at a `Path`, into memory. Raises `CompileError`."""
    name, text = ("<string>", source.encode()) if isinstance(source, str) else (source, Path(source).read_bytes())
    macros = [(macro, str(body)) for macro, body in (defines or {}).items()]
    program = Program(os.fspath(name), text, target, macros, [os.fspath(folder) for folder in include_dirs])
    for warning in program.warnings():
        warnings.warn(warning, stacklevel=2)
    return Module(program)
