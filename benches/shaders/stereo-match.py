import struct

import numpy as np

columns, rows, shifts = 320, 100, 12
left, right = np.random.default_rng(3).integers(0, 256, (2, rows, columns), np.uint8)
groups = (columns // 16, -(-rows // 16))
buffers = {"0.0": left, "0.1": right}
push = struct.pack("<3i", columns, rows, shifts)


def expected(width):
    def moved(image, dx, dy):
        return image[(np.arange(rows) + dy).clip(0, rows - 1)][:, (np.arange(columns) + dx).clip(0, columns - 1)]

    window = [(dx - 2, dy - 2) for dx, dy in np.ndindex(5, 5)]
    wide = left.astype(int)
    costs = [sum(abs(moved(wide, x, y) - moved(right, x - shift, y)) for x, y in window) for shift in range(shifts)]
    return {"0.2": np.argmin(costs, 0).astype(np.int32)}
