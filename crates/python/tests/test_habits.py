"""Arrays of other kinds, ufuncs, and what Python's tools expect of a function."""

import array
import contextlib
import inspect
import io
import multiprocessing
import os
import pickle
import pydoc
import tempfile
import unittest
import warnings
from pathlib import Path
from typing import Any
from unittest import mock

import abreast
import numpy as np
from test_checks import K

MATH = abreast.compile("""
    double blend(double a, double b) { return a + 2 * b; }
    float blend(float a, float b) { return a + 2 * b; }
    int share(int a, int b) { return a / b; }
    bool is_small(float a) { return 1 / a > 1; }""")


class OnlyDlpack:
    def __init__(self, values: Any) -> None:
        self.__dlpack__, self.__dlpack_device__ = values.__dlpack__, values.__dlpack_device__


class Arrays(unittest.TestCase):
    def test_buffers_and_tensors_are_used_in_place(self) -> None:
        buffer = array.array("i", [0, 0, 0])
        K.twice(OnlyDlpack(np.arange(3, dtype=np.int32)), buffer, 3)
        self.assertEqual(buffer.tolist(), [0, 2, 4])

    def test_a_strided_view_is_seen_in_its_own_order(self) -> None:
        table = np.arange(12, dtype=np.int32).reshape(3, 4)
        K.twice(table[::-1, 0], table[:, 1], 3)
        K.twice(table[:, 3], table[:, 3], 3)
        self.assertEqual(table.tolist(), [[0, 16, 2, 6], [4, 8, 6, 14], [8, 0, 10, 22]])
        self.assertEqual(K.element(table.T, 1), 4)

    def test_structs_and_vectors_pass_by_value(self) -> None:
        first = K.scaled({"weight": 2, "count": 4}, [0, 0, 3], 0.5)
        self.assertEqual(first.item(), (6.5, 5))
        self.assertEqual(K.scaled(first, np.ones(3), bias=1).item(), K.scaled((6.5, 5), (1, 1, 1), 1).item())
        with self.assertRaisesRegex(TypeError, "`by` takes 3 values"):
            K.scaled(first, [1, 2], 0)


class Ufuncs(unittest.TestCase):
    BLEND = MATH.ufunc("blend")

    def test_it_broadcasts_and_chooses_a_loop(self) -> None:
        rows, column = np.arange(3000, dtype=np.float32).reshape(2, -1), np.ones((2, 1), np.float32)
        self.assertEqual((self.BLEND(rows, column).dtype, self.BLEND(rows, np.ones(1)).dtype), ("f4", "f8"))
        out = np.zeros((2, 3000), np.float32)
        self.BLEND(rows[:, ::-1], column, out=out[:, ::2])
        np.testing.assert_array_equal(out[:, ::2], rows[:, ::-1] + 2)
        self.assertEqual(out[:, 1::2].any(), False)

    def test_each_step_of_a_reduction_sees_the_last(self) -> None:
        self.assertEqual(self.BLEND.reduce(np.arange(100.0)), 9900)
        self.assertEqual(self.BLEND.accumulate(np.ones(20)).tolist(), list(range(1, 40, 2)))

    def test_faults_raise_and_idle_lanes_do_not_warn(self) -> None:
        with self.assertRaises(ZeroDivisionError):
            MATH.ufunc("share")(np.ones(9999, np.int32), np.int32(0))
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            self.assertEqual(MATH.ufunc("is_small")(np.array([0.5, 2], np.float32)).tolist(), [True, False])


class Tools(unittest.TestCase):
    def test_help_shows_the_signature_and_the_comment(self) -> None:
        self.assertEqual(list(inspect.signature(K.twice).parameters), ["from_", "to", "count"])
        self.assertRegex(pydoc.render_doc(K.twice), r"(?s)count: int.*Doubles each value\.")
        self.assertIn("def in_variable(self, index: int) -> int:", K.stubs())
        compile(K.stubs(), "kernels.pyi", "exec")

    def test_functions_go_to_other_processes(self) -> None:
        with multiprocessing.get_context("fork").Pool(1) as pool:
            self.assertEqual(pool.map(K.in_variable, [2, 3]), [4, 9])
            self.assertEqual(pool.apply(Ufuncs.BLEND, (1.0, 2.0)), 5)
        self.assertIs(pickle.loads(pickle.dumps(np.add)), np.add)

    def test_the_cache_follows_includes_and_survives_damage(self) -> None:
        with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, ABREAST_CACHE=folder):

            def answer(value: int) -> Any:
                Path(folder, "value.h").write_text(str(value))
                text = 'export uniform int f() { return\n#include "value.h"\n; }'
                return abreast.compile(text, include_dirs=[folder]).f()

            self.assertEqual([answer(1), answer(2), answer(1)], [1, 2, 1])
            entries = list(Path(folder).glob("*.abreast-object"))
            for entry in entries:
                entry.write_bytes(entry.read_bytes()[:-9])
            self.assertEqual((len(entries), answer(2)), (2, 2))

    def test_keywords_reach_the_compiler(self) -> None:
        text = "export uniform int f(uniform int a[]) {\n a[a[programIndex]] = 1 < 2;\n return programCount * N; }"
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            module = abreast.compile(text, width=16, flags=["-DN=2"], explain=True)
        self.assertEqual((module.f(np.zeros(16, np.int32)), "scatter" in printed.getvalue()), (32, True))
        self.assertRegex(module.explain()._repr_html_(), "1 &lt; 2;  <mark>.*scatter")
        with self.assertRaisesRegex(ValueError, "only the command line"):
            abreast.compile(text, flags=["-o", "f.o"])
