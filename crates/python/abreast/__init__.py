"""Compiles ISPC programs and Vulkan shaders to native SIMD code, and calls them on NumPy arrays without a copy."""

import json
import os
import re
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ._arrays import to_dtype
from ._function import Function
from ._native import CompileError, NativeShader, Program
from ._shader import Shader

__all__ = ["CompileError", "Function", "Module", "Shader", "compile"]

_SHADER_EXTENSIONS = {".comp", ".frag", ".glsl", ".spv", ".wgsl"}


class Module:
    """A compiled program. Each exported function, or the entry point of a shader, is an attribute."""

    def __init__(self, functions: Mapping[str, Function | Shader], interface: dict[str, Any]) -> None:
        self._functions = functions
        #: The dtype of each struct that the exported functions or the buffers name.
        self.dtypes: dict[str, np.dtype[Any]] = {name: to_dtype(it) for name, it in interface["structs"].items()}
        #: The enumerators of the enums that the exported functions name.
        self.constants: dict[str, int] = interface.get("constants", {})

    def __getattr__(self, name: str) -> Any:
        """A `Function` or a `Shader`."""
        functions: Mapping[str, Function | Shader] = self.__dict__.get("_functions", {})
        if name not in functions:
            raise AttributeError(f"the program exports no `{name}`, only: {', '.join(functions)}")
        return functions[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._functions]


def compile(
    source: str | bytes | os.PathLike[str],
    *,
    language: Literal["ispc", "comp", "frag", "wgsl", "spv"] | None = None,
    target: str = "host",
    defines: Mapping[str, object] | None = None,
    include_dirs: Iterable[str | os.PathLike[str]] = (),
    width: int | None = None,
    entry_point: str | None = None,
    constants: Mapping[str | int, object] | None = None,
    formats: Mapping[str, str] | None = None,
    samplers: Mapping[str, str] | None = None,
    descriptors: Mapping[str, int] | None = None,
) -> Module:
    """Compiles text, the bytes of SPIR-V or the file at a `Path` into memory. Raises `CompileError`.

    `width` and the keywords after it are for shaders.
    """
    if isinstance(source, os.PathLike):
        name, text = os.fspath(source) + (f".{language}" if language else ""), Path(source).read_bytes()
    else:
        language = language or _language_of(source)
        name = "<string>" if language == "ispc" else f"<string>.{language}"
        text = source.encode() if isinstance(source, str) else source
    request = {
        "name": name,
        "text": text,
        "target": target,
        "defines": [(macro, str(body)) for macro, body in (defines or {}).items()],
        "include_dirs": [os.fspath(folder) for folder in include_dirs],
    }
    choices = {
        "width": width,
        "entry_point": entry_point,
        "constants": {str(key): str(value).lower() for key, value in (constants or {}).items()},
        "formats": dict(formats or {}),
        "samplers": dict(samplers or {}),
        "descriptors": dict(descriptors or {}),
    }
    native: Program | NativeShader
    if Path(name).suffix.lower() in _SHADER_EXTENSIONS:
        native = NativeShader(request, choices)
    elif given := [keyword for keyword, value in choices.items() if value]:
        raise TypeError(f"`{given[0]}` is for shaders")
    else:
        native = Program(request)
    for warning in native.warnings():
        warnings.warn(warning, stacklevel=2)
    interface = json.loads(native.interface())
    if isinstance(native, NativeShader):
        return Module({entry_point or "main": Shader(native, interface)}, interface)
    return Module({entry["name"]: Function(native, entry) for entry in interface["functions"]}, interface)


def _language_of(source: str | bytes) -> Literal["ispc", "comp", "wgsl", "spv"]:
    """By what only one of the languages can hold."""
    if isinstance(source, bytes):
        return "spv"
    if re.search(r"^\s*#\s*version\b", source, re.MULTILINE):
        return "comp"
    return "wgsl" if re.search(r"@(compute|fragment)\b", source) else "ispc"
