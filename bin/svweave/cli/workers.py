"""Work on several samples at once. Threads suffice, because polars, numpy and the compressors release the GIL."""

import gc
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each worker holds a whole sample in memory, and beyond this many the interpreter is the bottleneck.
MAX_WORKERS = 8


def limit_threads(threads: int | None) -> int:
    """Cap the libraries' thread pools, which must not be imported yet, and return the number of workers to use."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    # polars would hand each sample's memory back to the system, only to ask for it again for the next.
    os.environ.setdefault("_RJEM_MALLOC_CONF", "dirty_decay_ms:5000")
    gc.set_threshold(100_000)
    if threads:
        os.environ["POLARS_MAX_THREADS"] = os.environ["OMP_NUM_THREADS"] = str(threads)
    import polars as pl

    # A worker often waits for the interpreter, so one more than there are cores keeps them all busy.
    return min(threads or pl.thread_pool_size() + 1, MAX_WORKERS)


def in_threads(work: Callable[[Item], Result], items: Iterable[Item], workers: int) -> Iterator[Result]:
    """Results in order, a few items ahead of the reader. The first failure is raised, and later items never start."""
    pool = ThreadPoolExecutor(workers)
    started: deque[Future[Result]] = deque()
    try:
        for item in items:
            started.append(pool.submit(work, item))
            if len(started) > 2 * workers:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
