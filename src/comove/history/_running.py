"""Running the windows through joblib, on whichever backend the caller has chosen."""

from collections.abc import Callable, Iterable, Iterator

from joblib import Parallel, delayed
from joblib.parallel import get_active_backend

from comove.history._task import Outcome, Task, run_window
from comove.runtime._cancel import CancelScope
from comove.runtime._threads import count_workers

# After this many windows in a row that no worker survives, the fault is not in the windows.
_MOST_LOST = 3
# joblib never waits for its reader, so many workers could pile up outcomes without this limit.
_ROUND = 256


def run_windows(
    task: Callable[[int], Task], count: int, workers: int | None, scope: CancelScope
) -> Iterator[Outcome]:
    """The outcomes of windows 0 to ``count - 1`` in order, until ``scope`` ends.

    A window catches its own errors, so an error here is a worker that died, which takes the
    other workers' windows with it. The first unfinished one is then tried alone.
    """
    done, lost, alone = 0, 0, False
    while done < count:
        windows = range(done, min(count, done + (1 if alone else _ROUND)))
        try:
            for outcome in _run(map(task, windows), workers, scope):
                done, lost = done + 1, 0
                yield outcome
        except Exception as error:
            if not alone:
                alone = True
                continue
            lost += 1
            for _ in range(count - done if lost == _MOST_LOST else 1):
                outcome, done = Outcome(), done + 1
                outcome.fail("worker", error)
                yield outcome
        alone = False


def _run(tasks: Iterable[Task], workers: int | None, scope: CancelScope) -> Iterable[Outcome]:
    backend, configured = get_active_backend()
    parallel = Parallel(
        configured if workers is None and configured else count_workers(workers),
        # Only a hint. Threads start at once and copy nothing, and the fits release the GIL.
        prefer="threads",
        return_as="generator" if backend.supports_return_generator else "list",
        # A memory map of each window's prices would stay on disk until the last had finished.
        max_nbytes=None,
    )
    return parallel(delayed(scope.run)(run_window, task) for task in tasks)
