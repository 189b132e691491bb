"""Derives the polynomials of this folder by Remez's exchange on a grid. Needs mpmath.

Prints each one's name, its greatest relative error, and its coefficients from the constant term up.
"""

from collections.abc import Callable
from itertools import groupby
from typing import Any

from mpmath import mp  # type: ignore[import-not-found, import-untyped, unused-ignore]

Real = Any
Function = Callable[[Real], Real]

mp.prec = 300
FLOAT, DOUBLE = 24, 53
GRID = 600


def drop_least(nodes: list[int], sizes: list[Real], spare: int) -> None:
    """Removes an end or two neighbours, so that the signs of the errors at the nodes still alternate."""
    least = sizes.index(min(sizes))
    if spare == 1 or least in (0, len(nodes) - 1):
        nodes.pop(0 if sizes[0] < sizes[-1] else -1)
    else:
        first = least - 1 if sizes[least - 1] < sizes[least + 1] else least
        del nodes[first : first + 2]


def minimax(xs: list[Real], ys: list[Real], weights: list[Real], terms: int) -> list[Real]:
    """The polynomial whose greatest weighted distance from the points is least."""
    nodes = [(2 * i + 1) * GRID // (2 * terms + 2) for i in range(terms + 1)]
    for _ in range(30):
        rows = [[xs[n] ** k for k in range(terms)] + [(-1) ** i / weights[n]] for i, n in enumerate(nodes)]
        best = list(mp.lu_solve(rows, [ys[n] for n in nodes]))[:terms]
        errors = [(mp.polyval(best[::-1], x) - y) * w for x, y, w in zip(xs, ys, weights)]
        runs = groupby(enumerate(errors), key=lambda point: point[1] > 0)
        nodes = [max(run, key=lambda point: abs(point[1]))[0] for _, run in runs]
        while len(nodes) > terms + 1:
            drop_least(nodes, [abs(errors[n]) for n in nodes], len(nodes) - terms - 1)
        if max(map(abs, errors)) < 1.01 * min(abs(errors[n]) for n in nodes):
            break
    return best


def fit(name: str, f: Function, weight: Function, low: Real, high: Real, terms: int, bits: int) -> None:
    """Fits P to f on [low, high], where weight(x) * (P(x) - f(x)) is the error of the final result."""
    xs = [low + (high - low) * (1 - mp.cospi((i + 0.5) / GRID)) / 2 for i in range(GRID)]
    ys, weights = [f(x) for x in xs], [abs(weight(x)) for x in xs]
    rounded: list[Real] = []
    # Where x is positive, the later coefficients are fitted again to make up for each rounding.
    while len(rounded) < terms:
        done = len(rounded)
        rest = [(y - mp.polyval(rounded[::-1], x)) / x**done for x, y in zip(xs, ys)]
        best = minimax(xs, rest, [w * x**done for x, w in zip(xs, weights)], terms - done)
        rounded += [mp.fadd(c, 0, prec=bits) for c in (best[:1] if low >= 0 else best)]
    error = max(abs(mp.polyval(rounded[::-1], x) - y) * w for x, y, w in zip(xs, ys, weights))
    print(f"{name} 2^{float(mp.log(error, 2)):.1f}:", *(float(c).hex() for c in rounded))


def fit_odd(name: str, f: Function, start: Function, power: int, high: Real, terms: int, bits: int) -> None:
    """f(r) = start(r) + r^power * P(r * r) for r up to high."""

    def rest(x: Real) -> Real:
        return (f(mp.sqrt(x)) - start(mp.sqrt(x))) / mp.sqrt(x) ** power

    fit(name, rest, lambda x: mp.sqrt(x) ** power / f(mp.sqrt(x)), 0, high**2, terms, bits)


def fit_tail(name: str, f: Function, start: Function, power: int, ends: list[Real], terms: int, bits: int) -> None:
    """f(x) = start(x) + x^power * P(x) between the ends."""
    fit(name, lambda x: (f(x) - start(x)) / x**power, lambda x: x**power / f(x), ends[0], ends[1], terms, bits)


def fit_erfc(name: str, k: int, high: float, terms: int, bits: int) -> None:
    """erfc(a) = exp(-a * a) * (1 + u * P(2 * u - 1)) / (1 + 2 * a), where u = a / (a + k)."""

    def rest(t: Real) -> Real:
        a = k * (1 + t) / (1 - t)
        return (mp.erfc(a) * mp.exp(a * a) * (1 + 2 * a) - 1) * 2 / (1 + t)

    fit(name, rest, lambda t: (1 + t) / 2, -1, (high - k) / (high + k), terms, bits)


def main() -> None:
    """Prints every polynomial."""
    half_ln2, half, near_one = [-0.3467, 0.3467], [-0.5, 0.5], [mp.sqrt(0.5) - 1, mp.sqrt(2) - 1]
    for name, f, high, float_terms, double_terms in [
        ("sin", mp.sin, 0.79, 3, 6),
        ("tan", mp.tan, 0.79, 7, 14),
        ("asin", mp.asin, 0.5, 5, 12),
        ("atan", mp.atan, 1, 8, 20),
        ("sinh", mp.sinh, 1, 4, 7),
        ("tanh", mp.tanh, 0.625, 5, 11),
    ]:
        fit_odd(f"{name}_float", f, lambda r: r, 3, high, float_terms, FLOAT)
        fit_odd(f"{name}_double", f, lambda r: r, 3, high, double_terms, DOUBLE)
    fit_odd("sin_half_turn", mp.sin, lambda r: r, 3, 1.58, 4, FLOAT)
    fit_odd("cos_float", mp.cos, lambda r: 1 - r * r / 2, 4, 0.79, 3, FLOAT)
    fit_odd("cos_double", mp.cos, lambda r: 1 - r * r / 2, 4, 0.79, 6, DOUBLE)
    fit_tail("exp_float", mp.exp, lambda _: 1, 1, half_ln2, 5, FLOAT)
    fit_tail("expm1_float", mp.expm1, lambda x: x, 2, half_ln2, 5, FLOAT)
    fit_tail("expm1_double", mp.expm1, lambda x: x, 2, half_ln2, 11, DOUBLE)
    fit_tail("exp2_float", lambda x: 2**x, lambda _: 1, 1, half, 6, FLOAT)
    fit_tail("log_float", mp.log1p, lambda x: x, 2, near_one, 8, FLOAT)
    fit_odd("log_double", lambda s: 2 * mp.atanh(s), lambda s: 2 * s, 3, 0.1716, 7, DOUBLE)
    fit("pow_near", lambda f: (mp.log1p(f) - f + f * f / 2) / f**3, lambda f: f, -0.3334, 0.3334, 9, FLOAT)
    fit_odd("pow_float", lambda s: 2 * mp.atanh(s) / mp.ln2, lambda _: 0, 1, 0.1716, 5, DOUBLE)
    fit_odd("pow_double", lambda s: 2 * mp.atanh(s), lambda s: 2 * s + 2 * s**3 / 3, 5, 0.1716, 7, DOUBLE)
    fit_tail("cbrt", lambda x: mp.cbrt(1 + x), lambda _: 1, 1, near_one, 4, FLOAT)
    fit_odd("erf_float", mp.erf, lambda r: r, 1, 1, 7, FLOAT)
    fit_odd("erf_double", mp.erf, lambda r: r, 1, 1, 12, DOUBLE)
    fit_erfc("erfc_float", 2, 10.1, 10, FLOAT)
    fit_erfc("erfc_double", 4, 27.3, 23, DOUBLE)
    fit_odd("fast_sin", mp.sin, lambda r: r, 3, 1.58, 3, FLOAT)
    fit_tail("fast_exp2", lambda x: 2**x, lambda _: 1, 1, half, 4, FLOAT)
    fit_tail("fast_log2", lambda x: mp.log1p(x) / mp.ln2, lambda _: 0, 1, near_one, 6, FLOAT)


if __name__ == "__main__":
    main()
