"""Values and gradients summed over shards of data on a Dask cluster."""

from __future__ import annotations

import functools
import itertools
import threading
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, Self

from s2sad import nested
from s2sad.runtime import pickling

if TYPE_CHECKING:
    from distributed import Client, Future

Function = Callable[..., Any]


def data_parallel(
    value_and_grad: Function,
    shards: Iterable[tuple[Any, ...]],
    client: Client | None = None,
    *,
    weights: Iterable[float] | None = None,
    once: Function | None = None,
) -> DataParallel:
    """Maps `params` to the sum of `value_and_grad(params, *shard)` over the shards.

    `weights` has a factor for each shard. `once(params)` returns a value and a gradient that are
    added once, as for a prior. With no `client` it starts a cluster on this machine, which lasts
    until `close()` or the end of a `with` block.
    """
    shards = list(shards)
    if not shards:
        raise ValueError("there are no shards")
    if not all(isinstance(shard, tuple) for shard in shards):
        raise TypeError("each shard must be a tuple of arguments, such as (x,) or (x, y)")
    factors = [1.0] * len(shards) if weights is None else [float(weight) for weight in weights]
    if len(factors) != len(shards):
        raise ValueError(f"there are {len(factors)} weights for {len(shards)} shards")
    return DataParallel(value_and_grad, shards, factors, once, client)


class DataParallel:
    """What `data_parallel` returns."""

    def __init__(
        self,
        function: Function,
        shards: Sequence[tuple[Any, ...]],
        weights: Sequence[float],
        once: Function | None,
        client: Client | None,
    ) -> None:
        pickled = pickling.dumps(function)
        self._weights, self._once, self._owns_client = weights, once, client is None
        self.client: Any = _local_client(len(shards)) if client is None else client
        workers = itertools.cycle(sorted(self.client.nthreads()) or [None])
        self._function = self._stored(pickled, None)
        self._shards = [self._stored(shard, next(workers)) for shard in shards]

    def _stored(self, value: Any, worker: str | None) -> Future[Any]:
        """As a task, since the scheduler can repeat that if the worker dies, unlike a scatter."""
        place = {"workers": [worker], "allow_other_workers": True} if worker else {}
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            future: Future[Any] = self.client.submit(_Stored(value), pure=False, **place)
        return future

    def __call__(self, params: Any) -> Any:
        if not self._shards:
            raise RuntimeError("this data_parallel function has been closed")
        # Dask would look for tasks inside a bare container, and rebuild it.
        terms = self.client.map(
            _term, self._shards, function=self._function, params=_Stored(params), pure=False
        )
        shared = [] if self._once is None else [self._once(params)]
        return _weighted_sum(self.client.gather(terms) + shared, [*self._weights, 1.0])

    def close(self) -> None:
        """Frees the shards, and stops the cluster if it was started for them."""
        self._shards = []
        if self._owns_client:
            self.client.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def _local_client(shards: int) -> Any:
    from dask.system import CPU_COUNT
    from distributed import Client

    workers = min(shards, CPU_COUNT)
    return Client(  # which starts a LocalCluster, and stops it when it is closed
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        set_as_default=False,
        env={"S2SAD_NUM_THREADS": str(CPU_COUNT // workers)},
    )


class _Stored:
    def __init__(self, value: Any) -> None:
        self.value = value

    def __call__(self) -> Any:
        return self.value


# A worker keeps the derivative, and so its compiled code, from one task to the next.
_unpickled = functools.lru_cache(maxsize=32)(pickling.loads)
_unpickling = threading.Lock()


def _term(shard: tuple[Any, ...], function: bytes, params: _Stored) -> Any:
    with _unpickling:
        derivative = _unpickled(function)
    return derivative(params(), *shard)


def _weighted_sum(terms: Sequence[Any], weights: Sequence[float]) -> Any:
    """In the order of the terms, whichever was ready first."""
    places = [path for path, leaf in nested.leaves(terms[0]) if leaf is not None]
    sums = (
        sum(w * nested.member_at(term, path) for term, w in zip(terms, weights, strict=False))
        for path in places
    )
    return nested.replaced(terms[0], places, sums)
