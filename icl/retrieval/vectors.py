"""One FAISS index of unit vectors: exact while it is small, an inverted file once it is large."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy

from relatum_core.errors import InputError

try:
    import faiss
except ImportError as error:
    raise InputError(
        "an index needs FAISS; install Relatum with the extra [cpu], or [gpu] where there is CUDA"
    ) from error

MOST_RESULTS = 2_048  # FAISS's limit on a GPU
_EXACT_UP_TO = 30_000
_PROBED_LISTS = 48
_ADDED_AT_ONCE = 65_536


class Neighbours(NamedTuple):
    similarities: numpy.ndarray
    rows: numpy.ndarray


def write_vectors(path: Path, vectors: numpy.ndarray) -> None:
    count, dimensions = vectors.shape
    lists = int(count**0.5)
    layout = "Flat" if count <= _EXACT_UP_TO else f"IVF{lists},SQfp16"
    index: Any = faiss.index_factory(dimensions, layout, faiss.METRIC_INNER_PRODUCT)
    if not index.is_trained:
        index.cp.spherical = True
        index.train(vectors[numpy.random.default_rng(0).choice(count, 40 * lists, replace=False)].astype(numpy.float32))
        index.make_direct_map()  # clustering reads vectors back
    for start in range(0, count, _ADDED_AT_ONCE):
        index.add(vectors[start : start + _ADDED_AT_ONCE].astype(numpy.float32))
    faiss.write_index(index, str(path))


class VectorFile:
    def __init__(self, path: Path, count: int, use_gpu: bool = False) -> None:
        exact = count <= _EXACT_UP_TO
        self._mapped: Any = faiss.read_index(str(path), faiss.IO_FLAG_MMAP_IFC if exact else faiss.IO_FLAG_MMAP)
        if not exact:
            faiss.extract_index_ivf(self._mapped).nprobe = _PROBED_LISTS
        self._searched = self._mapped
        if use_gpu and not exact and faiss.get_num_gpus():  # a small index is searched faster than it is copied
            self._searched = faiss.index_cpu_to_gpus_list(self._mapped, ngpu=1)

    def search(self, query: numpy.ndarray, count: int) -> Neighbours:
        similarities, rows = self._searched.search(query[None], min(count, MOST_RESULTS))
        found = rows[0] >= 0
        return Neighbours(similarities[0][found], rows[0][found])

    def vectors(self, rows: numpy.ndarray) -> numpy.ndarray:
        return numpy.asarray(self._mapped.reconstruct_batch(rows))
