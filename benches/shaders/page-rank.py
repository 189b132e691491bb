import struct

import numpy as np

rng = np.random.default_rng(4)
pages, damping = 60_000, 0.85
links = (4 * rng.pareto(1.5, pages) + 1).astype(int).clip(0, 2000)
starts = np.concatenate([[0], links.cumsum()]).astype(np.uint32)
sources = rng.integers(0, pages, starts[-1], np.uint32)
degrees = np.bincount(sources, minlength=pages).astype(np.uint32)
before = rng.random(pages, np.float32)
groups = (-(-pages // 128),)
buffers = {"0.0": starts, "0.1": sources, "0.2": degrees, "0.3": before}
push = struct.pack("<If", pages, damping)
rtol = 1e-4


def expected(width):
    sums = np.add.reduceat(before[sources].astype(float) / degrees[sources], starts[:-1].astype(int))
    return {"0.4": ((1 - damping) / pages + damping * sums).astype(np.float32)}
