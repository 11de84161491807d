"""Work on several samples at once. Threads suffice, because polars, numpy and the compressors release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each worker holds a whole sample in memory, and beyond this many the interpreter is the bottleneck.
MAX_WORKERS = 8


def limit_threads(threads: int | None) -> None:
    """Cap the libraries' thread pools. They must not be imported yet."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    # polars would hand freed pages back and fault them in again: a fifth of the CPU of `fuse` and `cohort`.
    os.environ.setdefault("_RJEM_MALLOC_CONF", "dirty_decay_ms:5000")
    if threads:
        os.environ["POLARS_MAX_THREADS"] = os.environ["OMP_NUM_THREADS"] = str(threads)


def worker_count(threads: int | None) -> int:
    import polars as pl

    # A worker often waits for the interpreter, so one more than there are cores keeps them all busy.
    return min(threads or pl.thread_pool_size() + 1, MAX_WORKERS)


def in_threads(work: Callable[[Item], Result], items: Iterable[Item], workers: int) -> Iterator[Result]:
    """Results in order, a few items ahead of the reader. The first failure is raised, and later items never start."""
    pool = ThreadPoolExecutor(workers)
    started: deque[Future[Result]] = deque()
    try:
        for item in items:
            started.append(pool.submit(copy_context().run, work, item))
            if len(started) > 2 * workers:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
