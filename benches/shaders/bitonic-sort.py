import numpy as np

runs = 256
pairs = np.random.default_rng(1).permutation(runs * 1024).astype(np.uint32).reshape(runs, 512, 2)
groups = (runs,)
buffers = {"0.0": pairs}


def expected(width):
    return {"0.1": np.take_along_axis(pairs, pairs[..., :1].argsort(1), 1)}
