"""Search time and recall at the paper's 2.3 million vectors, all in one partition, which is the worst case.

usage: python benchmarks/search.py INDEX

The vectors are a built index's own, repeated with noise. The queries are real ones that were left out.
"""

import sys
import tempfile
from pathlib import Path
from time import perf_counter

import faiss
import numpy

from icl.retrieval.manifest import read_manifest
from icl.retrieval.vectors import VectorFile, write_vectors

SIZE, QUERIES, NOISE, BLOCK = 2_300_000, 200, 0.2, 100_000  # the noise is a share of a vector's length


def main(folder):
    manifest, rng = read_manifest(folder), numpy.random.default_rng(0)
    files = [(folder / manifest.generation / f"{one.name}.rules.faiss", one.rows) for one in manifest.partitions]
    real = numpy.concatenate([VectorFile(path, rows).vectors(numpy.arange(rows)) for path, rows in files])
    queries, real = numpy.split(rng.permutation(real), [QUERIES])
    vectors = numpy.empty((SIZE, real.shape[1]), numpy.float16)
    exact = faiss.ResultHeap(QUERIES, 10, keep_max=True)
    for start in range(0, SIZE, BLOCK):
        block = real[numpy.arange(start, start + BLOCK) % len(real)]
        block += rng.standard_normal(block.shape, numpy.float32) * (NOISE / block.shape[1] ** 0.5)
        faiss.normalize_L2(block)
        vectors[start : start + BLOCK] = block
        similarities, rows = faiss.knn(
            queries, block.astype(numpy.float16).astype(numpy.float32), 10, faiss.METRIC_INNER_PRODUCT
        )
        exact.add_result(similarities, rows + start)
    exact.finalize()

    with tempfile.TemporaryDirectory() as scratch:
        started = perf_counter()
        write_vectors(path := Path(scratch) / "vectors.faiss", vectors)
        print(f"built in {perf_counter() - started:.0f} s from {len(real):,} real vectors")
        file = VectorFile(path, SIZE)
        for count in (10, 2_048):
            times, recalls = [], []
            for query, wanted in zip(queries, exact.I, strict=True):
                started = perf_counter()
                rows = file.search(query, count).rows
                times.append(1_000 * (perf_counter() - started))
                recalls.append(numpy.isin(wanted, rows[:10]).mean())
            median, slow = numpy.percentile(times, [50, 99])
            print(f"top {count}: median {median:.1f} ms, p99 {slow:.1f} ms, recall@10 {numpy.mean(recalls):.3f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
