import struct

import numpy as np

side, stiffness, rest, step = 300, 50, 0.1, 0.01
before = np.random.default_rng(5).normal(0, 0.01, (side, side, 2, 4)).astype(np.float32)
before[..., 0, :2] += (np.indices((side, side)).transpose(1, 2, 0) - side / 2) * rest
before[..., 0, 2] += 4
before[..., 0, 3] = 0
before[0, ::10, 0, 3] = 1
groups = (side // 10, side // 10)
buffers = {"0.0": before}
push = struct.pack("<2i3f", side, side, stiffness, rest, step)
rtol = atol = 1e-4


def expected(width):
    position = before[..., 0, :3].astype(float)
    padded = np.pad(position, ((1, 1), (1, 1), (0, 0)), constant_values=np.nan)
    force = np.zeros_like(position) + (0, 0, -9.8)
    for y, x in set(np.ndindex(3, 3)) - {(1, 1)}:
        along = padded[y : y + side, x : x + side] - position
        length = np.linalg.norm(along, axis=2, keepdims=True)
        force += np.nan_to_num(along / length * stiffness * (length - rest * np.hypot(x - 1, y - 1)))
    velocity = before[..., 1, :3] + step * force
    position += step * velocity
    after = before.copy()
    after[..., 0, :3] = position * np.maximum(1, 5 / np.linalg.norm(position, axis=2, keepdims=True))
    after[..., 1, :3] = velocity
    return {"0.1": np.where(before[..., :1, 3:] == 0, after, before)}
