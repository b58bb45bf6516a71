"""Runs notebooks side by side."""

import os
import queue
import threading
import time
from collections.abc import Generator, Sequence

from workbench.runner.jobs import Job, Outcome
from workbench.runner.kernel import Kernel

MAX_WORKERS = 4  # each holds its own parsed files
MAX_KEPT_BYTES = 600 << 20  # a kernel that holds more is replaced, so that notebooks' memory does not add up

Done = tuple[Job, Outcome, float]


def run_side_by_side(jobs: Sequence[Job], workers: int | None = None) -> Generator[Done, None, None]:
    """Yield each job with its outcome and seconds as it ends. However the loop is left, no kernel stays behind."""
    pool = _Pool(jobs)
    count = min(len(jobs), workers or min(os.cpu_count() or 1, MAX_WORKERS))
    threads = [threading.Thread(target=pool.work, daemon=True) for _ in range(count)]
    try:
        for thread in threads:
            thread.start()
        for _ in jobs:
            yield pool.next_done()
    finally:
        pool.stop()
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join(10)


def _turn(job: Job) -> tuple[bool, int]:
    """Those that can share a kernel come together, and long ones first, so that the workers end together."""
    can_run = [claim for claim in job.analysis.claims if job.dataset.frames or "frames" not in claim.needs]
    return not job.packaged, -len(can_run)


class _Pool:
    def __init__(self, jobs: Sequence[Job]) -> None:
        self._waiting = sorted(jobs, key=_turn)
        self._done: queue.Queue[Done | Exception] = queue.Queue()
        self._kernels: list[Kernel] = []
        self._lock = threading.Lock()

    def next_done(self) -> Done:
        while True:
            try:
                done = self._done.get(timeout=0.2)  # on Windows, Ctrl-C does not interrupt an endless wait
            except queue.Empty:
                continue
            if isinstance(done, Exception):
                raise done
            return done

    def stop(self) -> None:
        with self._lock:
            self._waiting.clear()
            for kernel in self._kernels:
                kernel.kill()

    def work(self) -> None:
        try:
            while self._serve():
                pass
        except Exception as error:
            self._done.put(error)

    def _serve(self) -> bool:
        """One kernel's life. Packaged notebooks share it; a user's notebook gets one that no other touches."""
        with self._lock:
            if not self._waiting:
                return False
            job, kernel = self._waiting.pop(0), Kernel()
            self._kernels.append(kernel)
        try:
            kernel.start()
            from workbench.runner.execute import execute  # slow to import, so after the kernel is on its way

            while True:
                start = time.perf_counter()
                outcome = execute(job, kernel)
                self._done.put((job, outcome, time.perf_counter() - start))
                with self._lock:
                    may_share = job.packaged and self._waiting and self._waiting[0].packaged
                    if not may_share or outcome.problems or kernel.memory > MAX_KEPT_BYTES:
                        return True
                    job = self._waiting.pop(0)
        finally:
            kernel.close()
