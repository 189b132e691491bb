import hashlib

import numpy as np

count = 1 << 15
words = np.random.default_rng(2).integers(0, 1 << 32, (count, 16), np.uint32)
words[:, 13:] = 1 << 31, 0, 13 * 32
groups = (count // 64,)
buffers = {"0.0": words}


def expected(width):
    digests = b"".join(hashlib.sha1(row[:13].tobytes()).digest() for row in words.astype(">u4"))
    return {"0.1": np.frombuffer(digests, ">u4").astype(np.uint32)}
