"""Tests of the installed package."""

import doctest
import multiprocessing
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
            (([0.0], 4), "a tensor or a buffer, not list"),
            ((rows.reshape(3, 4), 3), "must end in"),
            ((frozen, 4), "read-only"),
            ((rows, 128), "cannot hold 128"),
            ((rows,), r"takes \(rows, count\)"),
        ]:
            with self.assertRaisesRegex((TypeError, ValueError, OverflowError), message):
                KERNELS.fill(*arguments)
        KERNELS.fill(rows, 4)
        self.assertEqual(rows[:, 1].tolist(), [0, 1, 2, 3])

    def test_a_forked_child_compiles_and_launches(self) -> None:
        def launch() -> None:
            tasks = abreast.compile(
                "task void mark(uniform int seen[]) { seen[taskIndex] = 1; }"
                "export void mark_all(uniform int seen[]) { launch[8] mark(seen); }"
            )
            seen = np.zeros(8, np.int32)
            tasks.mark_all(seen)
            self.assertEqual(seen.sum(), 8)

        launch()
        child = multiprocessing.get_context("fork").Process(target=launch, daemon=True)
        child.start()
        child.join(30)
        self.assertEqual(child.exitcode, 0)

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


class Shaders(unittest.TestCase):
    MOVE = abreast.compile(
        """#version 450
        #extension GL_KHR_shader_subgroup_basic : require
        layout(local_size_x = 8) in;
        layout(constant_id = 1) const bool BACKWARD = false;
        struct Body { vec3 place; uint tag; vec2 speed; };
        layout(push_constant) uniform Push { float time; };
        layout(binding = 0) buffer Bodies { Body bodies[]; };
        layout(binding = 1) readonly buffer Lifts { float lifts[]; };
        void main() {
            uint i = gl_GlobalInvocationID.x;
            bodies[i].place += vec3(bodies[i].speed, lifts[i]) * (BACKWARD ? -time : time);
            bodies[i].tag = gl_SubgroupSize;
        }""",
        constants={1: True},
        width=16,
    )

    def test_structs_have_the_layout_of_the_shader(self) -> None:
        bodies = np.zeros(5, self.MOVE.dtypes["Body"])
        bodies["speed"] = [1, 2]
        self.MOVE.main(1, push={"time": 2}, bodies=bodies, lifts=np.arange(4, dtype=np.float32))
        self.assertEqual(bodies["place"][3:].tolist(), [[-2, -4, -6], [-2, -4, 0]])
        self.assertEqual((bodies.itemsize, bodies["tag"][4]), (32, 16))
        self.MOVE.main((1, 1), push={"time": -2}, bodies=bodies[::-4], lifts=None)
        self.assertEqual(bodies["place"][3:].tolist(), [[-2, -4, -6], [0, 0, 0]])

    def test_one_array_may_be_two_resources(self) -> None:
        shader = abreast.compile("""
            #version 450
            layout(local_size_x = 8) in;
            layout(binding = 0) readonly buffer Old { int old[]; };
            layout(binding = 1) buffer Sum { int sum[]; };
            void main() { uint i = gl_LocalInvocationIndex; sum[i] = 3 * old[i]; sum[i] += old[i]; }""")
        values = np.arange(8, dtype=np.int32)
        shader.main(1, old=values, sum=values)
        self.assertEqual(values.tolist(), list(range(0, 48, 6)))

    def test_a_forked_child_has_threads_too(self) -> None:
        resources = {"push": {"time": 2}, "bodies": np.zeros(5, self.MOVE.dtypes["Body"]), "lifts": None}
        self.MOVE.main(1, **resources)
        child = multiprocessing.get_context("fork").Process(
            target=self.MOVE.main, args=(1,), kwargs=resources, daemon=True
        )
        child.start()
        child.join(30)
        self.assertEqual(child.exitcode, 0)

    def test_wrong_resources_are_refused(self) -> None:
        bodies = np.zeros(5, self.MOVE.dtypes["Body"])
        right = {"push": {"time": 2}, "bodies": bodies, "lifts": np.zeros(5, np.float32)}
        changes: list[tuple[dict[str, object], str]] = [
            ({"lifts": np.zeros(5)}, "array of float32, not float64"),
            ({"push": {"times": 2}}, "has the members time"),
            ({"push": np.zeros(0, np.float32)}, "at least 4 bytes"),
            ({"lift": None}, "takes the resources"),
        ]
        for change, message in changes:
            with self.assertRaisesRegex((TypeError, ValueError), message):
                self.MOVE.main(1, **{**right, **change})
        with self.assertRaisesRegex(ValueError, "fewer than 2\\^31"):
            self.MOVE.main(1 << 30, **right)

    def test_a_fragment_shader_samples_and_draws(self) -> None:
        module = abreast.compile(
            """@group(0) @binding(0) var near: sampler;
            @group(0) @binding(1) var tile: texture_2d<f32>;
            @fragment fn paint(@builtin(position) at: vec4f) -> @location(0) vec4f {
                return textureSampleLevel(tile, near, at.xy / vec2f(2, 1), 0).rrrr;
            }""",
            entry_point="paint",
            formats={"tile": "r32f"},
            samplers={"near": "nearest,repeat"},
        )
        pixels = np.zeros((2, 5, 4), np.uint8)
        module.paint(pixels, tile=np.array([[0.2, 1]], np.float32))
        self.assertEqual(pixels[1, :, 3].tolist(), [51, 255, 51, 255, 51])
        with self.assertRaisesRegex(ValueError, r"must be \(height, width, 4\)"):
            module.paint(pixels[..., 0].copy(), tile=np.zeros((1, 1), np.float32))
