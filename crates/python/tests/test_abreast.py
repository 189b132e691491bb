"""Tests of the installed package."""

import doctest
import threading
import unittest
from pathlib import Path

import abreast
import numpy as np

KERNELS = abreast.compile(
    """
    enum Mode { Plain, Doubled = 4 };
    struct Body { int8 tag; double mass; float at[3]; };
    export uniform double weigh(const uniform Body bodies[], uniform int count, uniform Mode mode) {
        double sum = 0;
        foreach (i = 0 ... count) sum += bodies[i].mass * bodies[i].at[2];
        return reduce_add(sum) * (mode == Doubled ? FACTOR : 1);
    }
    export void fill(uniform float rows[][3], uniform int8 count) { foreach (i = 0 ... count) rows[i][1] = i; }
    export void hand_over(uniform int flags[]) {
        atomic_swap_global(&flags[0], 1);
        while (atomic_or_global(&flags[1], 0) == 0) {}
    }
    """,
    defines={"FACTOR": 2},
)


class Calls(unittest.TestCase):
    def test_the_manual_is_true(self) -> None:
        page = Path(__file__).parents[3] / "docs" / "python.md"
        failed, attempted = doctest.testfile(str(page), module_relative=False)
        self.assertEqual((failed, attempted > 0), (0, True))

    def test_structs_have_the_layout_of_the_kernel(self) -> None:
        bodies = np.zeros(21, KERNELS.dtypes["Body"])
        bodies["mass"], bodies["at"][:, 2] = np.arange(21), 3
        bodies.flags.writeable = False
        self.assertEqual(KERNELS.weigh(bodies, mode=KERNELS.constants["Doubled"], count=21), 1260)

    def test_wrong_arguments_are_refused(self) -> None:
        rows = np.zeros((4, 3), np.float32)
        frozen = rows.copy()
        frozen.flags.writeable = False
        for arguments, message in [
            ((rows.astype(np.float64), 4), "array of float32, not float64"),
            (([0.0], 4), "NumPy array, not list"),
            ((rows.reshape(3, 4), 3), "must end in"),
            ((rows[::2], 2), "contiguous"),
            ((frozen, 4), "read-only"),
            ((rows, 128), "cannot hold 128"),
            ((rows,), r"takes \(rows, count\)"),
        ]:
            with self.assertRaisesRegex((TypeError, ValueError, OverflowError), message):
                KERNELS.fill(*arguments)
        KERNELS.fill(rows, 4)
        self.assertEqual(rows[:, 1].tolist(), [0, 1, 2, 3])

    def test_a_call_releases_the_gil(self) -> None:
        flags = np.zeros(2, np.int32)
        thread = threading.Thread(target=KERNELS.hand_over, args=(flags,))
        thread.start()
        while not flags[0]:
            pass
        flags[1] = 1
        thread.join()
        self.assertFalse(thread.is_alive())

    def test_errors_show_the_source(self) -> None:
        with self.assertRaisesRegex(abreast.CompileError, "<string>:1:18"):
            abreast.compile("int f() { return y; }")
