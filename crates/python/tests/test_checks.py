"""Wrong calls raise, and leave the process and the memory around their arrays as they were."""

import os
import random
import signal
import threading
import unittest
from pathlib import Path
from typing import Any

import abreast
import numpy as np
from numpy.typing import NDArray

SOURCE = Path(__file__).parents[2] / "abreast" / "tests" / "checked" / "kernels.ispc"
K = abreast.compile(SOURCE, cache=False, flags=["--woff"])
MARGIN = 64


class Fenced:
    """Arrays with known values on both sides."""

    def __init__(self) -> None:
        self.wholes: list[NDArray[np.int32]] = []

    def __call__(self, length: int, value: int = 0) -> NDArray[np.int32]:
        self.wholes.append(np.full(length + 2 * MARGIN, -77, np.int32))
        self.wholes[-1][MARGIN:-MARGIN] = value
        return self.wholes[-1][MARGIN:-MARGIN]

    def are_whole(self) -> bool:
        return all((it[:MARGIN] == -77).all() and (it[-MARGIN:] == -77).all() for it in self.wholes)


class WrongCalls(unittest.TestCase):
    def test_each_raises(self) -> None:
        a = Fenced()
        shared, frozen = a(40), a(4)
        frozen.flags.writeable = False
        table: list[tuple[Any, tuple[Any, ...], type[Exception], str]] = [
            (K.twice, (a(9), a(30), 30), IndexError, r"kernels.ispc:5:\d+: index 9 .* `from`, of length 9"),
            (K.twice, (a(30), a(29), 30), IndexError, "index 29 .* `to`"),
            (K.twice, (a(0), a(0), 2**31 - 1), IndexError, "index 0 "),
            (K.twice, (None, a(4), 4), TypeError, "`from` is used, and is None"),
            (K.twice, (a(4), frozen, 4), ValueError, "`to` is written, and is read-only"),
            (K.twice, (shared[:-1], shared[1:], 39), ValueError, "partly overlaps"),
            (K.twice, (shared[:20], shared[::2], 20), ValueError, "partly overlaps"),
            (K.shifted, (a(20), 20, -1), IndexError, "index -1 "),
            (K.shifted, (a(20), 20, 2**31 - 3), IndexError, "index 2147483645 "),
            (K.element, (a(4), -(2**40)), IndexError, f"index -{2**40} "),
            (K.gather, (a(4), a(20, 4), 20), IndexError, "index 4 .* `a`"),
            (K.gather, (a(4), a(20, -(2**31)), 20), IndexError, "index -2147483648 "),
            (K.tally, (a(4), a(20, 7), 20), IndexError, "index 7 .* `bins`"),
            (K.rows, (a(59), 3, 20, 20), IndexError, "index 59 "),
            (K.rows, (a(60), 3, 20, 2**30), IndexError, f"index {2**30} "),
            (K.walk, (a(10), 11), IndexError, "index 10 "),
            (K.either, (a(20), a(11), 20), IndexError, "index 11 .* `b`"),
            (K.through_struct, (a(20), 1, 20), IndexError, "index 20 .* `a`"),
            (K.through_result, (a(5), 10), IndexError, "index 5 "),
            (K.through_table, (a(5), 6, 1), IndexError, "index 5 "),
            (K.through_table, (a(5), 5, 2), ValueError, "no function"),
            (K.through_table, (a(5), 5, 3), IndexError, "index 3 .* of length 3"),
            (K.in_tasks, (a(59), 6, 10), IndexError, "index 59 .* `a`"),
            (K.after_launch, (a(5), 5), IndexError, "index 5 "),
            (K.in_variable, (40,), IndexError, "index 40 .* of length 40"),
            (K.on_heap, (3, 3), IndexError, "index 3 .* of length 3"),
            (K.on_heap, (-1, 0), MemoryError, "no room"),
            (K.in_tables, (0, 2), IndexError, "index 3 .* of length 3"),
            (K.remembers, (a(3),), IndexError, "of length 2"),
            (K.frees, (a(3),), ValueError, "`delete`"),
            (K.copies, (a(9), a(8), 36), IndexError, "index 35 .* `to`"),
            (K.packs, (a(9), 20), IndexError, "index 9 "),
            (K.casts_const_away, (a(1),), ValueError, "read-only"),
            (K.divides, (a(20), 20, 1), ZeroDivisionError, r"kernels.ispc:\d+"),
            (K.divides, (a(20, -1), 20, -(2**31)), OverflowError, "divided by -1"),
            (K.asserts, (a(20, -1), 20), AssertionError, r"kernels.ispc:\d+:\d+: Assertion failed: a\[i\] >= 0"),
            (K.recurses, (a(2), -1), RecursionError, "stack"),
            (K.allocates, (2**40,), RecursionError, "stack"),
            (K.peeks, (8,), ValueError, "needs `checked=False`, since it makes a pointer from an integer, at "),
        ]
        for function, arguments, exception, message in table:
            with self.subTest(function.__name__, message=message), self.assertRaisesRegex(exception, message):
                function(*arguments)
        self.assertTrue(a.are_whole())

    def test_calls_that_just_fit_work(self) -> None:
        a = Fenced()
        calls: list[tuple[Any, ...]] = [
            (K.shifted, 20, 0),
            (K.rows, 2, 10, 10),
            (K.through_struct, 0, 20),
            (K.in_tasks, 4, 5),
        ]
        for function, *rest in calls:
            function(values := a(20), *rest)
            self.assertEqual(values.tolist(), [1] * 20)
        K.twice(values, values, 20)
        K.twice(None, None, 0)
        self.assertEqual(K.in_tables(0, -1), 1)
        K.either(values, a(20), 20)
        K.through_table(values, 20, 1)
        self.assertEqual(values.tolist(), [1, 2] * 9 + [1, 1])
        results = [K.packs(a(10), 20), K.on_heap(3, 2), K.in_variable(39), K.recurses(a(2), 500), K.allocates(9999)]
        self.assertEqual((results, a.are_whole()), ([10, 5, 39 * 39, 0, 3], True))

    def test_the_keyword_turns_the_checks_off(self) -> None:
        trusted, values = abreast.compile(SOURCE, checked=False, cache=False, flags=["--woff"]), np.arange(5, dtype="i")
        self.assertEqual((trusted.peeks(values.ctypes.data + 8), trusted.element(values[:2], 4)), (2, 4))

    def test_a_signal_stops_a_long_call(self) -> None:
        endless = abreast.compile("""
            export uniform int64 spin(uniform int64 n) { while (n != 1) n = n * n * 2; return n; }
            static task void each(uniform int64 a[]) { a[0] = spin(a[0]); }
            export void in_tasks(uniform int64 a[]) { launch[100] each(a); }""")
        for function, argument in [(endless.spin, 2), (endless.in_tasks, np.zeros(1, np.int64))]:
            with self.assertRaises(KeyboardInterrupt):
                threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
                function(argument)
        self.assertEqual(endless.spin(1), 1)


def wrap(number: int) -> int:
    return (number + 2**31) % 2**32 - 2**31


def quotient(a: int, b: int) -> int:
    return abs(a) // b * (-1 if a < 0 else 1)


FORMS: list[tuple[str, Any]] = [
    ("({0} + {1})", lambda a, b: wrap(a + b)),
    ("({0} - {1})", lambda a, b: wrap(a - b)),
    ("({0} * {1})", lambda a, b: wrap(a * b)),
    ("min({0}, {1})", min),
    ("max({0}, {1})", max),
    ("({0} & {1})", lambda a, b: a & b),
    ("({0} >> 1)", lambda a, b: a >> 1),
    ("({0} * 4)", lambda a, b: wrap(a * 4)),
    ("({0} / 3)", lambda a, b: quotient(a, 3)),
    ("({0} % max({1}, 1))", lambda a, b: a - quotient(a, max(b, 1)) * max(b, 1)),
    ("({0} < {1} ? {0} : p)", None),
    ("(int)(uint8){0}", lambda a, b: a % 256),
]
LOOPS: list[tuple[str, Any]] = [
    ("for (uniform int j = 0; j < m; j++)", lambda m, p: range(m)),
    ("for (uniform int j = m; j >= 0; j -= 3)", lambda m, p: range(m, -1, -3)),
    ("for (uniform int j = -1; j <= m; j += max(p, 1))", lambda m, p: range(-1, m + 1, max(p, 1))),
]
CONDITIONS = ["{0} < {1}", "{0} >= {1}", "{0} != {1}", "{0} == {1}", "0 < 1"]


def expression(chance: random.Random, depth: int) -> tuple[str, Any]:
    """Its text, and what computes it from the variables."""
    if depth == 0:
        leaf = chance.choice(["i", "i", "j", "j", "n", "p", "0", "1", "7"])
        return leaf, lambda known: known[leaf] if leaf in known else int(leaf)
    form, compute = chance.choice(FORMS)
    (left, a), (right, b) = expression(chance, depth - 1), expression(chance, chance.randrange(depth))
    if compute is None:
        return form.format(left, right), lambda known: a(known) if a(known) < b(known) else known["p"]
    return form.format(left, right), lambda known: compute(a(known), b(known))


class GeneratedNests(unittest.TestCase):
    def test_a_call_raises_just_if_an_index_is_outside(self) -> None:
        chance, nests, source = random.Random(int(os.environ.get("SEED", "1"))), [], ""
        for number in range(int(os.environ.get("NESTS", "24"))):
            (loop, turns), condition = chance.choice(LOOPS), chance.choice(CONDITIONS)
            (index, at), (left, a), (right, b) = (expression(chance, depth) for depth in (chance.randint(1, 3), 1, 0))
            heads = [loop, "foreach (i = 0 ... n)"][:: chance.choice([1, -1])]
            source += f"export void f{number}(uniform int a[], uniform int n, uniform int m, uniform int p) {{"
            source += f"{' '.join(heads)} if ({condition.format(left, right)}) a[{index}] = 1; }}\n"
            nests.append((turns, compile(condition.format("a", "b"), "", "eval"), a, b, at))
        module, arrays = abreast.compile(source, cache=False, flags=["--woff", "--wrap-signed-int"]), Fenced()
        for number, (turns, test, a, b, at) in enumerate(nests):
            for _ in range(12):
                n, m, p = chance.randrange(20), chance.randrange(6), chance.choice([-3, 0, 1, 2, 9, 2**30, -(2**31)])
                points = ({"i": i, "j": j, "n": n, "p": p} for i in range(n) for j in turns(m, p))
                indices = {at(it) for it in points if eval(test, {"a": a(it), "b": b(it)})}
                length = min(max([-1, *indices]) + 1, 5000)
                for values in (arrays(length), arrays(max(length - 1, 0))):
                    is_inside = all(0 <= it < len(values) for it in indices)
                    try:
                        getattr(module, f"f{number}")(values, n, m, p)
                        found = set(np.flatnonzero(values).tolist())
                    except IndexError:
                        found = None
                    self.assertEqual(found, indices if is_inside else None, (source.splitlines()[number], n, m, p))
        self.assertTrue(arrays.are_whole())
