"""Do independent pieces of work on this machine's cores, or on a Dask cluster."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, TypeVar

from lvoc.errors import InputError
from lvoc.progress import Progress, silent

Item = TypeVar("Item")
Result = TypeVar("Result")

CONNECT_SECONDS = 10
ITEMS_PER_MESSAGE = 200  # to a scheduler, which chokes on one huge graph


def map_all(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    stage: str,
    workers: int | None = None,
    cluster: str | None = None,
    progress: Progress = silent,
    threads: bool = False,
) -> list[Result]:
    """`function` of each item, in the items' order, with progress after each.

    `workers` defaults to all cores, and `cluster` is a Dask scheduler's address. `threads` suits
    work that is spent in kernels, which release the GIL: threads start at once and compile once.
    An item must carry its own seed, so that results do not depend on who works on it.
    """
    if workers is not None and workers < 1:
        raise InputError(f"workers must be at least 1, not {workers}")
    pending = list(items)
    progress(stage, 0, len(pending))
    if cluster is None:
        outcomes = _on_cores(function, pending, workers, threads)
    else:
        outcomes = _on_cluster(function, pending, cluster, progress)
    results = []
    for result in outcomes:
        results.append(result)
        progress(stage, len(results), len(pending))
    return results


def _on_cores(
    function: Callable[[Item], Result], items: list[Item], workers: int | None, threads: bool
) -> Iterable[Result]:
    if workers == 1 or len(items) <= 1:
        return map(function, items)
    from joblib import Parallel, cpu_count, delayed

    pool = Parallel(
        min(workers or cpu_count(), len(items)),
        prefer="threads" if threads else "processes",
        return_as="generator",
    )
    results: Iterable[Result] = pool(delayed(function)(item) for item in items)
    return results


def _on_cluster(
    function: Callable[[Item], Result], items: list[Item], address: str, progress: Progress
) -> Iterator[Result]:
    try:
        from cloudpickle import dumps
        from distributed import Client
    except ModuleNotFoundError:
        raise InputError(
            "a cluster needs Dask: pip install '.[cluster]' in lvoc's folder"
        ) from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
    with client:
        if not client.nthreads():
            progress("Waiting, since the scheduler has no workers yet", 0, len(items))
        # As bytes, or the scheduler would run a researcher's file too, and hide its errors.
        work, packed = partial(_unpack_and_call, dumps(function)), list(map(dumps, items))
        for future in client.map(work, packed, pure=False, batch_size=ITEMS_PER_MESSAGE):
            try:
                yield future.result()
            except RuntimeError as error:
                if "deserialization" not in str(error):
                    raise
                raise InputError("the cluster's scheduler needs this version of lvoc") from error


def _unpack_and_call(function: bytes, item: bytes) -> Any:
    try:
        call, argument = pickle.loads(function), pickle.loads(item)
    except (InputError, ImportError) as error:
        raise InputError(
            f"a worker of the cluster cannot load the model: {error}\nA model's own file is sent "
            "if you name it as FILE.py:NAME, but the workers need whatever that file imports."
        ) from None
    return call(argument)
