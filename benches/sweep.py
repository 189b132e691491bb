#!/usr/bin/env python3
"""Time each construct and library function of sweep.toml under abreast and a peer, in turns, and compare the results."""

import argparse
import ctypes
import math
import subprocess
import sys
import tempfile
import tomllib
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from numpy.typing import NDArray

HERE = Path(__file__).parent
# No multiple of a width, so that each loop has a tail.
COUNT = 1003
BUFFER_BYTES = 16 * 8 * 1024
ROUND_NANOSECONDS = 100_000
TIMER = """
#include <time.h>
double nanoseconds(void (*kernel)(void *, void *, void *, void *, int), void **buffers, int n, int calls) {
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int call = 0; call < calls; call++)
        kernel(buffers[0], buffers[1], buffers[2], buffers[3], n);
    clock_gettime(CLOCK_MONOTONIC, &end);
    return ((end.tv_sec - start.tv_sec) * 1e9 + (end.tv_nsec - start.tv_nsec)) / calls;
}
"""


@dataclass
class Case:
    name: str
    element: str
    body: str

    def source(self) -> str:
        parameters = "const uniform T a[], const uniform T b[], const uniform int k[], uniform T out[], uniform int n"
        # ispc takes the local structs of two functions for one if they have the same name.
        body = self.body.replace("Record", f"Record_{self.name}")
        return f"#define T {self.element}\nexport void {self.name}({parameters}) {{\n{body}\n}}\n#undef T\n"


def read_cases() -> list[Case]:
    table = tomllib.loads((HERE / "sweep.toml").read_text())
    forms = {"each": "foreach (i = 0 ... n) { T x = a[i], y = b[i]; out[i] = %s; }", "bodies": "%s"}
    return [
        Case(f"{name}_{element}", element, form % text)
        for kind, form in forms.items()
        for types, texts in table[kind].items()
        for name, text in texts.items()
        for element in table["types"][types]
    ]


def run(*command: str | Path) -> None:
    if subprocess.run(command, check=False).returncode != 0:
        sys.exit(f"{command[0]} failed")


def build(compiler: str, target: str, source: Path, library: Path) -> ctypes.CDLL:
    code, timer = library.with_suffix(".o"), library.with_suffix(".c")
    timer.write_text(TIMER)
    run(compiler, source, f"--target={target}", "-O2", "--pic", "--woff", "-o", code)
    run("cc", "-O2", "-shared", "-fPIC", timer, code, "-lm", "-o", library)
    loaded = ctypes.CDLL(str(library))
    loaded.nanoseconds.restype = ctypes.c_double
    return loaded


def make_buffers(element: str) -> list[NDArray[np.generic]]:
    """`a`, `b`, `k` and `out`, each at the start of a cache line, and a quarter of a page apart."""
    dtype, random = np.dtype({"float": "float32"}.get(element, element)), np.random.default_rng(1)
    arena = np.zeros(5 * BUFFER_BYTES, np.uint8)
    starts = [-arena.ctypes.data % 4096 + position * (BUFFER_BYTES + 1024) for position in range(4)]
    a, b, k, out = (arena[start : start + BUFFER_BYTES] for start in starts)
    buffers: list[NDArray[np.generic]] = [a.view(dtype), b.view(dtype), k.view(np.int32), out.view(dtype)]
    low, high = (0.1, 0.9) if dtype.kind == "f" else (1, 101)
    for numbers in buffers[:2]:
        numbers[:] = random.uniform(low, high, len(numbers))
    buffers[2][:] = random.integers(0, COUNT, len(buffers[2]))
    return buffers


def measure(case: Case, libraries: list[ctypes.CDLL], rounds: int) -> tuple[list[float], bool]:
    """The least time of a call in each library, and whether they agree on the results of the whole gangs."""
    buffers = make_buffers(case.element)
    pointers = (ctypes.c_void_p * 4)(*(buffer.ctypes.data for buffer in buffers))

    def time(library: ctypes.CDLL, calls: int) -> float:
        buffers[3].fill(0)
        return float(library.nanoseconds(library[case.name], pointers, COUNT, calls))

    results = []
    for library in libraries:
        time(library, 1)
        results.append(buffers[3][: COUNT - COUNT % 64].astype(np.float64))
    calls = math.ceil(ROUND_NANOSECONDS / time(libraries[0], 2))
    times = [[time(library, calls) for library in libraries] for _ in range(rounds)]
    tolerance = {"f": 0.01}.get(buffers[3].dtype.kind, 0.0)
    return [min(own) for own in zip(*times)], bool(np.allclose(results[0], results[1], tolerance, tolerance))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("compiler")
    parser.add_argument("peer", help="the ispc to compare with")
    parser.add_argument("--target", default="avx2-i32x8")
    parser.add_argument("--rounds", type=int, default=40, help="runs of each case, of which the fastest counts")
    parser.add_argument("--only", action="append", metavar="NAME", help="a glob such as 'gather*'; may be repeated")
    parser.add_argument("--below", type=float, default=math.inf, metavar="RATIO", help="list only the slower cases")
    args = parser.parse_args()
    cases = [case for case in read_cases() if any(fnmatch(case.name, glob) for glob in args.only or ["*"])]
    if not cases or args.rounds < 1:
        parser.error("there is nothing to run")

    ratios = []
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "sweep.ispc")
        source.write_text("#include <short_vec.isph>\n" + "".join(case.source() for case in cases))
        compilers = {"ours.so": args.compiler, "peers.so": args.peer}
        libraries = [build(it, args.target, source, Path(scratch, name)) for name, it in compilers.items()]
        for case in cases:
            (ours, peers), agree = measure(case, libraries, args.rounds)
            ratios.append(peers / ours)
            if peers / ours < args.below or not agree:
                remark = "" if agree else "  the results differ"
                print(f"{case.name:28} {ours:8.0f} ns, peer {peers:8.0f} ns {peers / ours:6.2f}x{remark}", flush=True)
    behind = sum(ratio < 0.9 for ratio in ratios)
    print(f"{len(ratios)} cases: geomean {geometric_mean(ratios):.2f}, worst {min(ratios):.2f}, {behind} under 0.9")


if __name__ == "__main__":
    main()
