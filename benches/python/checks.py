#!/usr/bin/env python3
"""Times kernels of benches/kernels with and without their checks, at the sizes of their C drivers. It needs the wheel."""

import sys
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import abreast
import numpy as np
from timing import fastest

random = np.random.default_rng(1)


def floats(count, least=0.0, most=1.0):
    return random.uniform(least, most, count).astype(np.float32)


def arguments_of(name, dtypes):
    n, raw = 10007, (2048 + 1650 * np.sin(np.arange(20011) * 0.013) + floats(20011, -390, 390)).astype(np.uint16)
    match name:
        case "convolve":
            return 317, 89, floats(25), floats(317 * 89), floats(317 * 89)
        case "fir":
            return 16381, 31, floats(31), floats(16381 + 30), floats(16381)
        case "julia":
            return 203, 131, 1 / 64, -0.8, 0.156, 128, np.zeros(203 * 131, np.int32)
        case "nbody":
            return 509, 0.01, *(floats(509) for _ in range(7))
        case "option_price":
            return n, 0.03, floats(n, 60, 140), floats(n, 70, 130), *(floats(n, 0.25, 0.6) for _ in range(4))
        case "project_points":
            return n, floats(16), *(floats(3 * n).view(dtypes["Point"]) for _ in range(2))
        case "ray_spheres":
            members = [floats(24, *it) for it in [(-3.5, 3.5), (-2, 2), (5, 9), (0.3, 0.8), (0.4, 1)]]
            spheres, light = np.stack(members, 1).view(dtypes["Sphere"]), floats(3, -0.6, -0.55).view(dtypes["Vec3"])
            return 189, 107, 24, spheres, light, floats(189 * 107)
        case "rgb_to_ycbcr":
            return 40009, *(random.integers(256, size=40009 * it, dtype=np.uint8) for it in (3, 1, 1, 1))
        case "select_range":
            return 40009, floats(40009), 0.3, 0.7, np.zeros(40009, np.int32)
        case "tone_curve":
            return 20011, raw, np.sort(floats(4096)), 1.6, 1 / 2.2, np.zeros(20011, np.uint8), raw.copy()


NAMES = "convolve fir julia nbody option_price project_points ray_spheres rgb_to_ycbcr select_range tone_curve"

ratios = []
for name in sys.argv[1:] or NAMES.split():
    source = Path(__file__).parents[1] / "kernels" / f"{name}.ispc"
    modules = [abreast.compile(source, checked=checked) for checked in (True, False)]
    arguments = arguments_of(name, modules[0].dtypes)
    checked, unchecked = fastest(*(partial(getattr(it, name), *arguments) for it in modules))
    ratios.append(unchecked / checked)
    print(f"{name:16}{unchecked * 1e6:9.1f} µs; with checks {ratios[-1]:4.0%} of the speed")
print(f"geomean {geometric_mean(ratios):.0%}")
