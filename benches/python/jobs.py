#!/usr/bin/env python3
"""Times jobs.ispc, with its checks, beside NumPy and Numba on one thread, and then the cost of a call.

usage: jobs.py [NAME...]      It needs the wheel and numba. Neither compiler has fast math.
"""

import sys
from pathlib import Path
from statistics import geometric_mean

import abreast
import numpy as np
from numba import njit
from timing import fastest

f32 = np.float32


@njit
def bell(x, out, n):
    for i in range(n):
        out[i] = np.exp(f32(-0.5) * x[i] * x[i]) * np.cos(f32(3) * x[i])


@njit
def haversine(lat, lon, out, n):
    for i in range(n):
        north, east = np.sin((lat[i] - 0.8) / 2), np.sin((lon[i] - 0.1) / 2)
        out[i] = 12742 * np.arcsin(np.sqrt(north * north + np.cos(lat[i]) * np.cos(0.8) * east * east))


@njit
def mandelbrot(out, side):
    for row in range(side):
        for column in range(side):
            a, b, x, y, count = f32(column * 2.5 / side - 2), f32(row * 2.5 / side - 1.25), f32(0), f32(0), 0
            while count < 100 and x * x + y * y <= 4:
                x, y, count = x * x - y * y + a, f32(2) * x * y + b, count + 1
            out[row, column] = count


@njit
def diffuse(grid, out, side):
    for y in range(1, side - 1):
        for x in range(1, side - 1):
            out[y, x] = f32(0.25) * (grid[y, x - 1] + grid[y, x + 1] + grid[y - 1, x] + grid[y + 1, x])


@njit
def nearest(points, out, n):
    for i in range(n):
        best = f32(1e30)
        for j in range(n):
            x, y, z = points[i, 0] - points[j, 0], points[i, 1] - points[j, 1], points[i, 2] - points[j, 2]
            if i != j:
                best = min(best, x * x + y * y + z * z)
        out[i] = np.sqrt(best)


@njit
def variance(x, n):
    total, squares = f32(0), f32(0)
    for i in range(n):
        total += x[i]
        squares += x[i] * x[i]
    return squares / n - (total / n) ** 2


@njit
def positives(x, out, n):
    kept = 0
    for i in range(n):
        if x[i] > 0:
            out[kept] = x[i]
            kept += 1
    return kept


@njit
def sparse(starts, columns, values, x, out, rows):
    for row in range(rows):
        total = f32(0)
        for k in range(starts[row], starts[row + 1]):
            total += values[k] * x[columns[k]]
        out[row] = total


@njit
def histogram(x, bins, n):
    bins[:] = 0
    for i in range(n):
        bins[min(max(int(x[i] * f32(32) + f32(128)), 0), 255)] += 1


@njit
def k_means(points, centres, out, n, k, dimensions):
    for i in range(n):
        best, label = f32(1e30), 0
        for c in range(k):
            distance = f32(0)
            for d in range(dimensions):
                difference = points[i, d] - centres[c, d]
                distance += difference * difference
            if distance < best:
                best, label = distance, c
        out[i] = label


@njit
def empty(a, b):
    pass


def mandelbrot_in_numpy(side):
    axis = np.arange(side, dtype=f32) * f32(2.5 / side)
    c = (axis - 2) + np.complex64(1j) * (axis[:, None] - 1.25)
    z, counts = np.zeros_like(c), np.zeros(c.shape, np.int32)
    for _ in range(100):
        inside = z.real**2 + z.imag**2 <= 4
        z[inside] = z[inside] ** 2 + c[inside]
        counts += inside
    return counts


def jobs():
    """Numba's function, its arguments, the position of its output, and the same job in NumPy."""
    random, n = np.random.default_rng(1), 100_000
    x, (lat, lon) = random.standard_normal(n, f32), random.uniform(-1.5, 1.5, (2, n))
    grid, points = random.random((300, 300), f32), random.random((1000, 3), f32)
    lengths = np.minimum(random.zipf(1.8, 20_000), 5_000)
    starts = np.concatenate([[0], lengths.cumsum()]).astype(np.int32)
    columns, values = random.integers(n, size=starts[-1], dtype=np.int32), random.random(starts[-1], f32)
    samples, centres = random.random((5000, 32), f32), random.random((16, 32), f32)

    def distances():
        north, east = np.sin((lat - 0.8) / 2), np.sin((lon - 0.1) / 2)
        return 12742 * np.arcsin(np.sqrt(north**2 + np.cos(lat) * np.cos(0.8) * east**2))

    def neighbours():
        squares = sum((axis[:, None] - axis) ** 2 for axis in points.T)
        np.fill_diagonal(squares, np.inf)
        return np.sqrt(squares.min(1))

    def counts():
        return np.bincount(np.clip((x * 32 + 128).astype(np.int32), 0, 255), minlength=256)

    yield bell, [x, np.zeros_like(x), n], 1, lambda: np.exp(-0.5 * x * x) * np.cos(3 * x)
    yield haversine, [lat, lon, np.zeros(n), n], 2, distances
    yield mandelbrot, [np.zeros((200, 200), np.int32), 200], 0, lambda: mandelbrot_in_numpy(200)
    around = grid[1:-1, :-2], grid[1:-1, 2:], grid[:-2, 1:-1], grid[2:, 1:-1]
    yield diffuse, [grid, np.zeros_like(grid), 300], 1, lambda: 0.25 * (around[0] + around[1] + around[2] + around[3])
    yield nearest, [points, np.zeros(1000, f32), 1000], 1, neighbours
    yield variance, [x, n], None, x.var
    yield positives, [x, np.zeros_like(x), n], 1, lambda: x[x > 0]
    arguments = [starts, columns, values, x, np.zeros(len(lengths), f32), len(lengths)]
    yield sparse, arguments, 4, lambda: np.add.reduceat(values * x[columns], starts[:-1])
    yield histogram, [x, np.zeros(256, np.int32), n], 1, counts
    arguments = [samples, centres, np.zeros(5000, np.int32), 5000, 16, 32]
    yield k_means, arguments, 2, lambda: ((samples[:, None] - centres) ** 2).sum(2).argmin(1)


def result(function, arguments, output):
    arguments = [it.copy() if position == output else it for position, it in enumerate(arguments)]
    returned = function(*arguments)
    return returned if output is None else arguments[output]


def main():
    kernels, ratios = abreast.compile(Path(__file__).with_suffix(".ispc")), []
    print(f"{'job':12}{'µs':>10}{'× NumPy':>10}{'× Numba':>10}")
    for theirs, arguments, output, in_numpy in jobs():
        if sys.argv[1:] and theirs.__name__ not in sys.argv:
            continue
        ours = getattr(kernels, theirs.__name__)
        # Points on the edge of a fractal, or between two centres, turn on the last bit.
        agreeing = np.isclose(result(ours, arguments, output), result(theirs, arguments, output), 1e-3, 1e-3).mean()
        if agreeing < 0.99:
            sys.exit(f"{theirs.__name__}: only {agreeing:.0%} of the results agree")
        own, numpy, numba = fastest(lambda f=ours, a=arguments: f(*a), in_numpy, lambda f=theirs, a=arguments: f(*a))
        ratios.append((numpy / own, numba / own))
        print(f"{theirs.__name__:12}{own * 1e6:10.1f}{numpy / own:10.2f}{numba / own:10.2f}")
    print(f"{'geomean':22}", *(f"{geometric_mean(it):10.2f}" for it in zip(*ratios, strict=True)), sep="")

    text = "#version 450\nlayout(binding = 0) buffer A { float a[]; };\nlayout(binding = 1) buffer B { float b[]; };"
    shader, (a, b) = abreast.compile(text + "void main() { a[0] = b[0]; }"), np.zeros((2, 8), f32)
    calls = fastest(lambda: kernels.empty(a, b), lambda: empty(a, b), lambda: shader.main(1, a=a, b=b))
    print("a call with two arrays: {:.2f} µs; Numba's {:.2f}; a shader's {:.2f}".format(*(it * 1e6 for it in calls)))


main()
