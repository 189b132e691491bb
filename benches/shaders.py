#!/usr/bin/env python3
"""Time each shader on one thread under abreast, and in turns as scalar C and under a peer. Every run checks its result.

A case is NAME.comp; NAME.c, whose `run` does the same job; and NAME.py, which defines `groups`, `buffers` by
"SET.BINDING", `expected(width)` for the buffers that change, and perhaps `push`, `rtol` and `atol`.
"""

import argparse
import ctypes
import runpy
import sys
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from run import attempt, run

SHADERS = Path(__file__).parent / "shaders"
SCALAR_C = ["-O2", "-march=native", "-fno-tree-vectorize", "-fno-math-errno", "-shared", "-fPIC"]
PEER_WIDTHS = ("8", "16")
REPEAT = 4


class Case:
    def __init__(self, shader: Path, scratch: Path) -> None:
        self.shader, self.scratch = shader, scratch
        self.names = runpy.run_path(str(shader.with_suffix(".py")))
        self.expected = self.names["expected"](8)
        before = {slot: bytes(array.nbytes) for slot, array in self.expected.items()}
        self.before = dict(sorted((before | {k: v.tobytes() for k, v in self.names["buffers"].items()}).items()))
        self.push: bytes = self.names.get("push", b"")
        self.arguments = ["--groups", ",".join(map(str, self.names["groups"])), "--threads", "1"]
        for slot, contents in self.before.items():
            (scratch / slot).write_bytes(contents)
            self.arguments += ["--bind", f"{slot}={scratch / slot}", "--save", f"{slot}={scratch / slot}.out"]
        if self.push:
            (scratch / "push").write_bytes(self.push)
            self.arguments += ["--push", str(scratch / "push")]
        run("cc", *SCALAR_C, shader.with_suffix(".c"), "-o", scratch / "scalar.so", "-lm")

    def check(self, who: str, after: dict[str, bytes]) -> None:
        for slot, wanted in self.expected.items():
            found = np.frombuffer(after[slot], wanted.dtype).reshape(wanted.shape)
            if not np.allclose(found, wanted, self.names.get("rtol", 0), self.names.get("atol", 0)):
                sys.exit(f"{self.shader.stem}: buffer {slot} is wrong under {who}")

    def time_runner(self, runner: str, *options: str) -> float:
        done = attempt(runner, "run", self.shader, *self.arguments, "--repeat", str(REPEAT), *options)
        if done.returncode != 0:
            sys.exit(f"{runner}: {done.stderr.strip()}")
        self.check(runner, {slot: (self.scratch / f"{slot}.out").read_bytes() for slot in self.expected})
        return float(done.stderr.split()[-2])

    def time_c(self) -> float:
        function, times = ctypes.CDLL(str(self.scratch / "scalar.so")).run, []
        for _ in range(REPEAT):
            buffers = {slot: ctypes.create_string_buffer(it, len(it)) for slot, it in self.before.items()}
            pointers = (ctypes.c_void_p * len(buffers))(*map(ctypes.addressof, buffers.values()))
            groups = (ctypes.c_uint32 * 3)(*self.names["groups"])
            start = time.perf_counter()
            function(pointers, self.push, groups)
            times.append(1000 * (time.perf_counter() - start))
        self.check("C", {slot: it.raw for slot, it in buffers.items()})
        return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("compiler")
    parser.add_argument("--against", metavar="PEER", help="runs shaders on a driver, with the flags of `abreast run`")
    parser.add_argument("--rounds", type=int, default=3, help="runs of each, of which the fastest counts")
    parser.add_argument("--only", default="*", metavar="NAME", help="a shader's name, or a glob")
    args = parser.parse_args()

    speed_ups: dict[str, list[float]] = {}
    for shader in sorted(SHADERS.glob(f"{args.only}.comp")):
        with tempfile.TemporaryDirectory() as scratch:
            case, ours, others = Case(shader, Path(scratch)), [], dict[str, list[float]]()
            for _ in range(args.rounds):
                ours.append(case.time_runner(args.compiler))
                others.setdefault("C", []).append(case.time_c())
                for width in PEER_WIDTHS if args.against else ():
                    others.setdefault("peer", []).append(case.time_runner(args.against, "--width", width))
        line = f"{shader.stem:18} {min(ours):7.2f} ms"
        for name, times in others.items():
            speed_ups.setdefault(name, []).append(min(times) / min(ours))
            line += f", {name} {min(times):7.2f} ms {speed_ups[name][-1]:6.2f}x"
        print(line, flush=True)
    for name, ratios in speed_ups.items():
        print(f"speed-up over {name}: geomean {geometric_mean(ratios):.2f}, worst {min(ratios):.2f}")


if __name__ == "__main__":
    main()
