"""Times calls in turns, so that all meet the same noise."""

import time
from collections.abc import Callable

ROUNDS = 15
ROUND_SECONDS = 0.005


def fastest(*calls: Callable[[], object]) -> list[float]:
    """The seconds of each call, in its fastest round."""

    def seconds(call: Callable[[], object], count: int) -> float:
        start = time.perf_counter()
        for _ in range(count):
            call()
        return (time.perf_counter() - start) / count

    counts = [max(1, int(ROUND_SECONDS / min(seconds(call, 1), seconds(call, 1)))) for call in calls]
    rounds = [[seconds(call, count) for call, count in zip(calls, counts, strict=True)] for _ in range(ROUNDS)]
    return [min(times) for times in zip(*rounds, strict=True)]
