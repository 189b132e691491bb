#!/usr/bin/env python3
"""Times kernels as WebAssembly under Node, beside the same code as scalar C that clang compiles.

usage: wasm.py ABREAST [NAME...]

The C is made of the kernel's own text: a `foreach` becomes a `for`. It is built as C++ for the sake of references and
overloads, at -O3, without SIMD and then with whatever clang vectorises by itself.
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

ROOT = Path(__file__).parents[1]
NAMES = "convolve fir julia nbody option_price project_points ray_spheres rgb_to_ycbcr select_range tone_curve"
CLANG = ["clang-22", "--target=wasm32-wasi", "-Wno-deprecated", "-O3", "-mnontrapping-fptoint"]
ROUNDS = 3

PRELUDE = """
#define uniform
#define export extern "C"
typedef unsigned char uint8;
typedef unsigned short uint16;
#define FROM_C(name) static inline float name(float x) { return __builtin_##name##f(x); }
FROM_C(sqrt) FROM_C(exp) FROM_C(log)
static inline float pow(float a, float b) { return __builtin_powf(a, b); }
static inline float abs(float x) { return __builtin_fabsf(x); }
static inline float rsqrt(float x) { return 1 / sqrt(x); }
static inline float max(float a, float b) { return a > b ? a : b; }
static inline int clamp(int x, int least, int most) { return x < least ? least : x > most ? most : x; }
static inline int packed_store_active(int *to, int value) { return *to = value, 1; }
"""


def as_scalar(kernel: str) -> str:
    def loops(foreach: re.Match[str]) -> str:
        axes = re.findall(r"(\w+) = (.+?) \.\.\. ([^,]+)", foreach[1])
        return " ".join(f"for (int {name} = {start}; {name} < {end}; {name}++)" for name, start, end in axes)

    return PRELUDE + re.sub(r"foreach \((.*)\)(?= \{|\n)", loops, kernel)


def run(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def times(abreast: str, name: str, folder: Path) -> list[float]:
    """The nanoseconds of abreast at each width, and of clang without and with SIMD."""
    kernel, code = ROOT / "benches" / "kernels" / f"{name}.ispc", folder / "kernel.o"
    (folder / "scalar.cpp").write_text(as_scalar(kernel.read_text()))
    builds: list[list[str | Path]] = [[abreast, kernel, "--woff", f"--target=wasm-i32x{it}"] for it in (4, 8)]
    builds += [[*CLANG, "-c", folder / "scalar.cpp", it] for it in ("-mno-simd128", "-msimd128")]
    programs = [folder / f"{number}.wasm" for number in range(len(builds))]
    for build, program in zip(builds, programs, strict=True):
        run(*build, "-o", code)
        run(*CLANG, kernel.with_suffix(".c"), code, "-o", program)
    # Node's first compiler would run the short timings to their end.
    node: list[str | Path] = ["node", "--no-warnings", "--no-liftoff", ROOT / "examples" / "wasm" / "run.mjs"]
    rounds = [[float(run(*node, program)) for program in programs] for _ in range(ROUNDS)]
    return [min(it) for it in zip(*rounds, strict=True)]


def main() -> None:
    print(f"{'times scalar C':16}{'i32x4':>8}{'i32x8':>8}{'clang':>8}")
    rows = []
    for name in sys.argv[2:] or NAMES.split():
        with tempfile.TemporaryDirectory() as folder:
            narrow, wide, scalar, vectorised = times(sys.argv[1], name, Path(folder))
        rows.append([scalar / it for it in (narrow, wide, vectorised)])
        print(f"{name:16}", *(f"{it:8.2f}" for it in rows[-1]), sep="", flush=True)
    print(f"{'geomean':16}", *(f"{geometric_mean(it):8.2f}" for it in zip(*rows, strict=True)), sep="")


main()
