"""Compiles ISPC programs and Vulkan shaders to native SIMD code, and calls them on arrays without a copy."""

import os
import re
import threading
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Literal

from ._explanation import Explanation
from ._function import Function
from ._module import Module, Request
from ._native import CompileError, set_main_thread
from ._shader import Shader

__all__ = ["CompileError", "Explanation", "Function", "Module", "Shader", "compile"]

set_main_thread(threading.main_thread().ident or 0)
os.register_at_fork(after_in_child=lambda: set_main_thread(threading.get_ident()))


def compile(
    source: str | bytes | os.PathLike[str],
    *,
    language: Literal["ispc", "comp", "frag", "wgsl", "spv"] | None = None,
    target: str = "host",
    defines: Mapping[str, object] | None = None,
    include_dirs: Iterable[str | os.PathLike[str]] = (),
    flags: Iterable[str] = (),
    width: int | None = None,
    checked: bool = True,
    cache: bool = True,
    explain: bool = False,
    entry_point: str | None = None,
    constants: Mapping[str | int, object] | None = None,
    formats: Mapping[str, str] | None = None,
    samplers: Mapping[str, str] | None = None,
    descriptors: Mapping[str, int] | None = None,
) -> Module:
    """Compiles text, the bytes of SPIR-V or the file at a `Path` into memory. Raises `CompileError`.

    `flags` are those of the command line, and `width` is the number of lanes. With `checked=False` the code is trusted
    to stay within its arrays. `cache` keeps the code on disk, and `explain` shows what each line costs.
    `entry_point` and the keywords after it are for shaders.
    """
    if isinstance(source, os.PathLike):
        name, text = os.fspath(source) + (f".{language}" if language else ""), Path(source).read_bytes()
    else:
        language = language or _language_of(source)
        name = "<string>" if language == "ispc" else f"<string>.{language}"
        text = source.encode() if isinstance(source, str) else source
    for_shaders = {
        "entry_point": [f"--entry-point={entry_point}"] if entry_point else [],
        "constants": [f"--spec={key}={str(value).lower()}" for key, value in (constants or {}).items()],
        "formats": [f"--format={key}={value}" for key, value in (formats or {}).items()],
        "samplers": [f"--sampler={key}={value}" for key, value in (samplers or {}).items()],
        "descriptors": [f"--descriptors={key}={value}" for key, value in (descriptors or {}).items()],
    }
    all_flags = (
        f"--target={target}",
        *(f"-D{macro}={body}" for macro, body in (defines or {}).items()),
        *(flag for group in for_shaders.values() for flag in group),
        *(flags.split() if isinstance(flags, str) else flags),
    )
    folders = tuple(os.fspath(folder) for folder in include_dirs)
    request = Request(name, text, all_flags, folders, width, checked, cache, entry_point or "main")
    if not request.is_shader and (given := [keyword for keyword, group in for_shaders.items() if group]):
        raise TypeError(f"`{given[0]}` is for shaders")
    module = Module(request)
    for warning in module._warnings:
        warnings.warn(warning, stacklevel=2)
    if explain:
        Module.explain(module).show()
    return module


def _language_of(source: str | bytes) -> Literal["ispc", "comp", "wgsl", "spv"]:
    """By what only one of the languages can hold."""
    if isinstance(source, bytes):
        return "spv"
    if re.search(r"^\s*#\s*version\b", source, re.MULTILINE):
        return "comp"
    return "wgsl" if re.search(r"@(compute|fragment)\b", source) else "ispc"
