"""From a parsed corpus to an index: down-sample, embed, write the partitions, and only then publish the manifest."""

import hashlib
import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy
import pyarrow
import pyarrow.feather
import pyarrow.parquet

from icl.retrieval.downsampling import KEYS, downsample, key_of
from icl.retrieval.index import ROWS_IN_A_GROUP
from icl.retrieval.manifest import FORMAT_VERSION, MANIFEST, Manifest, Partition
from icl.retrieval.matcher import SHIPPED, RuleEmbedder
from icl.retrieval.sbert import SentenceEmbedder
from icl.retrieval.tables import PAIR_SCHEMA, from_table
from icl.retrieval.vectors import write_vectors
from relatum.corpus import Corpus
from relatum.files import replacing_file, write_text
from relatum.settings import Settings
from relatum_core.errors import InputError
from relatum_core.nn.checkpoints import digest_of
from relatum_core.nn.devices import pick_device, pick_dtype

WORK = "_work"


class IndexBuild:
    def __init__(
        self,
        folder: Path,
        corpus: Corpus,
        shards: Sequence[str],
        settings: Settings,
        sbert: str | None,
        most_per_type_pair: int,
    ) -> None:
        self.folder, self.corpus, self.shards = folder.resolve(), corpus, shards
        self.matcher, self.sbert = settings.matcher and settings.matcher.resolve(), sbert
        self.device, self.precision = settings.device, settings.precision
        self._most_per_type_pair, self._matcher_digest = most_per_type_pair, digest_of(self.matcher or SHIPPED)
        identity = (FORMAT_VERSION, shards, self._matcher_digest, sbert, most_per_type_pair)
        self.generation = f"generation-{hashlib.sha256(repr(identity).encode()).hexdigest()[:16]}"

    def kept(self, shard: str) -> Path:
        return self.corpus.folder / self.generation / f"{shard}.npy"

    def embedded(self, shard: str) -> Path:
        return self.corpus.folder / self.generation / f"{shard}.arrow"

    def partition_rows(self, name: str) -> Path:
        """Written after the partition's vectors, so it marks the partition as done."""
        return self.folder / self.generation / f"{name}.parquet"

    def select(self) -> Manifest:
        """Decides which pairs stay, and returns the manifest that the finished index will have."""
        tables = [pyarrow.parquet.read_table(self.corpus.parsed(shard), columns=list(KEYS)) for shard in self.shards]
        if not sum(map(len, tables)):
            raise InputError("no sentence of the corpus has two related mentions, so there is nothing to index")
        keys = {name: numpy.concatenate([table[name].to_numpy() for table in tables]) for name in KEYS}
        mask = downsample(keys, self._most_per_type_pair)
        sizes = dict(zip(*numpy.unique(keys["types"][mask], return_counts=True), strict=True))
        type_pairs = set()
        for shard, part in zip(
            self.shards, numpy.split(mask, numpy.cumsum([len(t) for t in tables])[:-1]), strict=True
        ):
            with replacing_file(self.kept(shard)) as draft:
                numpy.save(draft, part)
            types = pyarrow.parquet.read_table(self.corpus.parsed(shard), columns=["first_type", "second_type"])
            type_pairs |= set(zip(*types.filter(part).to_pydict().values(), strict=True))
        return Manifest(
            format_version=FORMAT_VERSION,
            generation=self.generation,
            matcher=self._matcher_digest,
            sbert=self.sbert,
            spacy_pipeline=self.corpus.spacy_pipeline,
            parsed_pairs=len(mask),
            partitions=[
                Partition(name=f"p{key_of(two)}", first_type=two[0], second_type=two[1], rows=int(sizes[key_of(two)]))
                for two in sorted(type_pairs)
            ],
        )

    def publish(self, manifest: Manifest) -> None:
        write_text(self.folder / MANIFEST, manifest.model_dump_json(indent=2))
        for folder in (self.corpus.folder, *self.folder.glob("generation-" + "[0-9a-f]" * 16)):
            if folder.name != self.generation:
                shutil.rmtree(folder)


class ShardEmbedder:
    def __init__(self, build: IndexBuild) -> None:
        device = pick_device(build.device)
        placement = device, pick_dtype(device, build.precision)
        self._build = build
        self._embedders: dict[str, RuleEmbedder | SentenceEmbedder] = {
            "rules": RuleEmbedder(build.matcher or SHIPPED, *placement)
        }
        if build.sbert:
            self._embedders["sbert"] = SentenceEmbedder(build.sbert, *placement)

    def __call__(self, shard: str) -> None:
        build = self._build
        table = pyarrow.parquet.read_table(build.corpus.parsed(shard)).filter(numpy.load(build.kept(shard)))
        if pairs := from_table(table):
            for space, embedder in self._embedders.items():
                vectors = embedder.embed(pairs).astype(numpy.float16)
                column = pyarrow.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
                table = table.append_column(f"{space}_vector", column)
        with replacing_file(build.embedded(shard)) as draft:
            pyarrow.feather.write_feather(table, draft, compression="uncompressed")  # so that it can be mapped


class PartitionWriter:
    def __init__(self, build: IndexBuild) -> None:
        self._build = build
        tables = [pyarrow.feather.read_table(build.embedded(shard), memory_map=True) for shard in build.shards]
        self._tables = [table for table in tables if len(table)]
        self._types = [table["types"].to_numpy() for table in self._tables]

    def __call__(self, name: str) -> None:
        members = [numpy.flatnonzero(types == int(name.removeprefix("p"))) for types in self._types]
        parts = [table.take(rows) for table, rows in zip(self._tables, members, strict=True) if len(rows)]
        table, path = pyarrow.concat_tables(parts).combine_chunks(), self._build.partition_rows(name)
        for space in ("rules", "sbert") if self._build.sbert else ("rules",):
            vectors = table[f"{space}_vector"].combine_chunks().flatten().to_numpy().reshape(len(table), -1)
            with replacing_file(path.with_name(f"{name}.{space}.faiss")) as draft:
                write_vectors(draft, vectors)
        with replacing_file(path) as draft:
            pyarrow.parquet.write_table(table.select(PAIR_SCHEMA.names), draft, row_group_size=ROWS_IN_A_GROUP)
