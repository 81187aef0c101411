"""Searching a built index, which has Parquet and FAISS files for each ordered pair of types."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import repeat
from pathlib import Path
from typing import Literal, NamedTuple

import numpy
import pyarrow.parquet

from icl.retrieval.manifest import Partition, read_manifest
from icl.retrieval.parsing import CorpusPair
from icl.retrieval.tables import from_table
from icl.retrieval.vectors import VectorFile
from relatum_core.errors import InputError

ROWS_IN_A_GROUP = 256  # Parquet reads whole row groups, and a search wants single rows

Space = Literal["rules", "sbert"]


class Hit(NamedTuple):
    similarity: float
    partition: Partition
    row: int


class Index:
    def __init__(self, folder: Path, matcher_digest: str, use_gpu: bool = False) -> None:
        self.manifest = read_manifest(folder)
        if self.manifest.matcher != matcher_digest:
            raise InputError(f"{folder} was built with another matcher; pass that one as --matcher, or build it again")
        self._files, self._use_gpu = folder / self.manifest.generation, use_gpu
        self._vector_file = lru_cache(maxsize=256)(self._open_vectors)
        self._row_group = lru_cache(maxsize=512)(self._read_row_group)
        self._parquet = lru_cache(maxsize=64)(pyarrow.parquet.ParquetFile)

    def partitions(self, first_fits: Callable[[str], bool], second_fits: Callable[[str], bool]) -> list[Partition]:
        return [one for one in self.manifest.partitions if first_fits(one.first_type) and second_fits(one.second_type)]

    def search(self, space: Space, partitions: Sequence[Partition], query: numpy.ndarray, count: int) -> list[Hit]:
        """The nearest rows by cosine, best first."""
        hits = []
        for partition in partitions:
            similarities, rows = self._vector_file(space, partition).search(query, count)
            hits += [Hit(*found) for found in zip(similarities.tolist(), repeat(partition), rows.tolist())]
        return sorted(hits, key=lambda hit: (-hit.similarity, hit.partition.name, hit.row))[:count]

    def pairs(self, hits: Sequence[Hit]) -> Iterator[CorpusPair]:
        for hit in hits:
            group, row = divmod(hit.row, ROWS_IN_A_GROUP)
            yield from_table(self._row_group(hit.partition, group).slice(row, 1))[0]

    def vectors(self, space: Space, hits: Sequence[Hit]) -> numpy.ndarray:
        return numpy.concatenate(
            [self._vector_file(space, hit.partition).vectors(numpy.array([hit.row])) for hit in hits]
        )

    def _open_vectors(self, space: Space, partition: Partition) -> VectorFile:
        try:
            return VectorFile(self._files / f"{partition.name}.{space}.faiss", partition.rows, self._use_gpu)
        except RuntimeError as error:
            raise InputError(
                f"{self._files} is damaged or was replaced while in use; build or open it again"
            ) from error

    def _read_row_group(self, partition: Partition, group: int) -> pyarrow.Table:
        return self._parquet(self._files / f"{partition.name}.parquet").read_row_group(group, use_threads=False)
