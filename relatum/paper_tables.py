"""The rows of the tables in Chakma, Surdeanu and Blanco (2026), as settings and strategies."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple


class Row(NamedTuple):
    name: str
    strategy: str | None = None
    added: int = 0
    settings: Mapping[str, Any] = {}


def _grid(strategies: Sequence[str]) -> list[Row]:
    return [Row("baseline 1+0"), *(Row(f"{name} 1+{count}", name, count) for name in strategies for count in (4, 9))]


def _with_hybrids(names: Sequence[str]) -> list[str]:
    return [variant for name in names for variant in (name, f"hybrid-{name}")]


_CLUSTERED = _with_hybrids(["kmeans-random", "kmeans-closest", "kmeans++-furthest", "kmeans++-closest"])
_MAIN = _grid(["paraphrase", "generate", *_with_hybrids(["sbert", "rules", "kmeans-random"])])
_FULL = _grid([*_CLUSTERED, *(f"summary-{name}" for name in _CLUSTERED)])

TABLES: dict[int, list[Row]] = {
    1: _MAIN,
    11: [Row("entities only", settings={"prompt": "entities_only", "type_filter": False})],
    13: _MAIN,
    14: _FULL,
    15: _FULL,
    20: [Row("binary"), Row("multiclass", settings={"prompt": "multiclass"})],
    21: [Row("with the type filter"), Row("without the type filter", settings={"type_filter": False})],
}
