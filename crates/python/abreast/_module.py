"""A compiled program, and what makes it again in another process."""

import dataclasses
import functools
import json
from pathlib import Path
from typing import Any

import numpy as np

from . import _native, _ufunc
from ._arrays import to_dtype
from ._explanation import Explanation
from ._function import Function
from ._shader import Shader

_SHADER_EXTENSIONS = {".comp", ".frag", ".glsl", ".spv", ".wgsl"}


@dataclasses.dataclass(frozen=True)
class Request:
    name: str
    text: bytes
    flags: tuple[str, ...]
    include_dirs: tuple[str, ...]
    width: int | None
    checked: bool
    cache: bool
    entry_point: str

    @property
    def is_shader(self) -> bool:
        return Path(self.name).suffix.lower() in _SHADER_EXTENSIONS

    def restore_function(self, name: str) -> Function | Shader:
        return _restore(self)._functions[name]


class Module:
    """A compiled program. Each exported function, or the entry point of a shader, is an attribute."""

    def __init__(self, request: Request) -> None:
        native = _native.NativeShader(request) if request.is_shader else _native.Program(request)
        interface = json.loads(native.interface())
        self._request, self._warnings = request, native.warnings()
        self._elementwise: list[dict[str, Any]] = interface.get("elementwise", [])
        self._functions: dict[str, Function | Shader]
        if isinstance(native, _native.NativeShader):
            self._functions = {request.entry_point: Shader(native, interface, request)}
        else:
            self._functions = {it["name"]: Function(native, it, request) for it in interface["functions"]}
        vars(self).update({name: it for name, it in self._functions.items() if name not in vars(self)})
        #: The dtype of each struct that the exported functions or the buffers name.
        self.dtypes: dict[str, np.dtype[Any]] = {name: to_dtype(it) for name, it in interface["structs"].items()}
        #: The enumerators of the enums that the exported functions name.
        self.constants: dict[str, int] = interface.get("constants", {})

    def __getattr__(self, name: str) -> Any:
        """A `Function` or a `Shader`."""
        raise AttributeError(f"the program exports no `{name}`, only: {', '.join(vars(self).get('_functions', ()))}")

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self._request,)

    def ufunc(self, name: str) -> np.ufunc:
        """The ufunc of a function that takes and gives varying numbers, with a loop for each of its overloads."""
        overloads = [it for it in self._elementwise if it["name"] == name]
        if not overloads:
            raise AttributeError(f"the program has no `{name}` that takes and gives only varying numbers")
        text, names = _ufunc.loops(overloads)
        loops = Module(dataclasses.replace(self._request, text=self._request.text + text))
        return _ufunc.make(name, [getattr(loops, it) for it in names], (_restore_ufunc, (self._request, name)))

    def explain(self) -> Explanation:
        """What each line costs, and what to change. A notebook shows it beside the source."""
        return Explanation(_native.explain(self._request), self._request.name, self._request.text)

    def stubs(self) -> str:
        """The text of a `.pyi` file with the class `Kernels`, which is this module as a type checker should see it."""
        methods = "".join(it._stub() for it in self._functions.values()) or "    ...\n"
        imports = "from typing import Any\n\nimport abreast\nimport numpy as np\nfrom numpy.typing import NDArray\n"
        return f"{imports}\nclass Kernels(abreast.Module):\n{methods}"


# A pool sends the same function with each piece of work.
@functools.lru_cache(maxsize=64)
def _restore(request: Request) -> Module:
    return Module(request)


@functools.lru_cache(maxsize=64)
def _restore_ufunc(request: Request, name: str) -> np.ufunc:
    return Module.ufunc(_restore(request), name)
