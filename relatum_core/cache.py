"""A bounded cache whose misses are computed together, in one batch."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class BatchCache(Generic[K, V]):
    def __init__(self, compute: Callable[[list[K]], Iterable[V]], capacity: int) -> None:
        self._compute, self._capacity = compute, capacity
        self._values: OrderedDict[K, V] = OrderedDict()

    def get(self, keys: Iterable[K]) -> dict[K, V]:
        wanted = dict.fromkeys(keys)
        if missing := [key for key in wanted if key not in self._values]:
            self._values.update(zip(missing, self._compute(missing), strict=True))
        for key in wanted:
            self._values.move_to_end(key)
        found = {key: self._values[key] for key in wanted}
        while len(self._values) > self._capacity:
            self._values.popitem(last=False)
        return found
