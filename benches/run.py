#!/usr/bin/env python3
"""Time each kernel under abreast, and in turns under a peer. Every run checks its result.

By default both get the same flags, and compile times are compared too. With --tuned, each takes its best width for
the instruction set, and the peer also its better choice of --opt=disable-gathers. A setting under which the peer's
result is wrong is left out.
"""

import argparse
import math
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median

from chart import speed_up_chart

FOLDERS = {name: Path(__file__).parent / name for name in ("real-kernels", "kernels")}
WIDTHS = {"avx2": ("avx2-i32x8", "avx2-i32x16"), "avx512": ("avx512skx-x16", "avx512skx-x32")}
TIMEOUT_SECONDS = 60


@dataclass
class Build:
    command: list[str]
    program: Path
    is_peer: bool
    compile_seconds: float = math.inf
    call_nanoseconds: float = math.inf


def attempt(*command: str | Path) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=TIMEOUT_SECONDS, check=False
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        sys.exit(f"{command[0]}: {error}")


def run(*command: str | Path) -> str:
    done = attempt(*command)
    if done.returncode != 0:
        sys.exit(f"{Path(command[0]).name}: exit {done.returncode}: {done.stderr.strip()}")
    return done.stdout


def make(kernel: Path, driver: Path, build: Build) -> None:
    code = build.program.with_suffix(".o")
    start = time.perf_counter()
    run(*build.command, kernel, "-O2", "--pic", "--woff", "-o", code)
    build.compile_seconds = time.perf_counter() - start
    run("cc", driver, code, "-lm", "-o", build.program)


def time_once(build: Build) -> float:
    if not build.is_peer:
        return float(run(build.program))
    done = attempt(build.program)
    return float(done.stdout) if done.returncode == 0 else math.inf


def measure(kernel: Path, ours: list[list[str]], peers: list[list[str]], rounds: int) -> list[Build]:
    """Our fastest build, then the peer's if there is a peer."""
    with tempfile.TemporaryDirectory() as scratch:
        driver = Path(scratch, "driver.o")
        run("cc", "-O2", "-c", kernel.with_suffix(".c"), "-o", driver)
        commands = enumerate(ours + peers)
        builds = [Build(command, Path(scratch, f"{kernel.stem}-{n}"), n >= len(ours)) for n, command in commands]
        for build in builds:
            make(kernel, driver, build)
        for _ in range(rounds):
            for build in builds:
                build.call_nanoseconds = min(build.call_nanoseconds, time_once(build))
    sides = builds[: len(ours)], builds[len(ours) :]
    return [min(side, key=lambda build: build.call_nanoseconds) for side in sides if side]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("compiler")
    parser.add_argument("--against", metavar="PEER", help="the ispc to compare with")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--target", default="avx2-i32x8")
    mode.add_argument("--tuned", choices=WIDTHS)
    parser.add_argument("--folder", choices=FOLDERS, default="real-kernels", help="which set of kernels")
    parser.add_argument("--rounds", type=int, default=8, help="runs of each build, of which the fastest counts")
    parser.add_argument("--only", action="append", metavar="NAME", help="a kernel's name, or a glob; may be repeated")
    parser.add_argument("--chart", type=Path, metavar="SVG", help="draw the speed-ups over the peer")
    args = parser.parse_args()
    if args.chart and not args.against:
        parser.error("--chart needs --against")
    if args.rounds < 1:
        parser.error("--rounds must be at least 1")
    return args


def main() -> None:
    args = parse_arguments()
    folder = FOLDERS[args.folder]
    kernels = sorted({kernel for name in args.only or ["*"] for kernel in folder.glob(f"{name}.ispc")})
    if not kernels:
        sys.exit(f"no kernel in {folder} matches --only")
    targets = WIDTHS[args.tuned] if args.tuned else (args.target,)
    peer_options: list[list[str]] = [[], ["--opt=disable-gathers"]] if args.tuned else [[]]
    our_commands = [[args.compiler, f"--target={target}"] for target in targets]
    peer_commands = [[args.against, f"--target={target}", *option] for target in targets for option in peer_options]

    speed_ups: dict[str, float] = {}
    compile_ratios = []
    for kernel in kernels:
        ours, *peers = measure(kernel, our_commands, peer_commands if args.against else [], args.rounds)
        line = f"{kernel.stem:22} {ours.call_nanoseconds:8.0f} ns"
        for peer in peers:
            if peer.call_nanoseconds == math.inf:
                line += ", the peer's result is wrong"
                continue
            speed_ups[kernel.stem] = peer.call_nanoseconds / ours.call_nanoseconds
            compile_ratios.append(peer.compile_seconds / ours.compile_seconds)
            line += f", peer {peer.call_nanoseconds:8.0f} ns {speed_ups[kernel.stem]:6.2f}x"
            line += f"  ({' '.join(peer.command[1:])})"
        print(line, flush=True)
    if not speed_ups:
        return

    ratios = speed_ups.values()
    summary = f"geomean {geometric_mean(ratios):.2f}, median {median(ratios):.2f}, worst {min(ratios):.2f}"
    print(f"speed-up: {summary}" + ("" if args.tuned else f", compile {geometric_mean(compile_ratios):.2f}"))
    if args.chart:
        setting = f"each at its best on {args.tuned}" if args.tuned else f"both at {args.target}"
        args.chart.write_text(speed_up_chart(f"Speed-up over ispc, {setting}: {summary}", speed_ups))


if __name__ == "__main__":
    main()
