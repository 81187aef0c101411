"""A corpus cut into shards on disk, and their pairs and rules. Each step writes whole files, so it can resume."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import pyarrow
import pyarrow.parquet

from icl.retrieval.downsampling import KEYS, downsample, keys_of
from icl.retrieval.objective import MatcherTraining
from icl.retrieval.parsing import RuleExtractor
from icl.retrieval.tables import from_table, to_table
from relatum.files import replacing_file
from relatum_core.chunks import chunks
from relatum_core.documents import Document, documents_from_json, documents_to_json, weight_of
from relatum_core.errors import InputError
from relatum_core.nn.encoder import EncoderConfig

_SHARD_CHARACTERS = 300_000


class Corpus:
    def __init__(self, folder: Path, spacy_pipeline: str) -> None:
        self.folder, self.spacy_pipeline = folder.resolve(), spacy_pipeline

    def write_shards(self, documents: Iterable[Document], on_progress: Callable[[int], None]) -> list[str]:
        """Returns the shards' names, which are digests of their content and so stay valid from run to run."""
        names, done = [], 0
        for shard in chunks(documents, _SHARD_CHARACTERS, weight_of):
            content = documents_to_json(shard)
            names.append(hashlib.sha256(content + self.spacy_pipeline.encode()).hexdigest()[:32])
            if not self.parsed(names[-1]).exists():
                with replacing_file(self.shard(names[-1])) as draft:
                    draft.write_bytes(content)
            on_progress(done := done + len(shard))
        return list(dict.fromkeys(names))

    def shard(self, name: str) -> Path:
        return self.folder / "shards" / f"{name}.json"

    def parsed(self, name: str) -> Path:
        return self.folder / "parsed" / f"{name}.parquet"


class ShardParser:
    def __init__(self, corpus: Corpus) -> None:
        self._corpus, self._extractor = corpus, RuleExtractor(corpus.spacy_pipeline)

    def __call__(self, name: str) -> None:
        documents = documents_from_json(self._corpus.shard(name).read_bytes())
        pairs = self._extractor.corpus_pairs(documents)
        table, keys = to_table(pairs), [keys_of(pair) for pair in pairs]
        for at, column in enumerate(KEYS):
            table = table.append_column(column, pyarrow.array([key[at] for key in keys], pyarrow.int64()))
        with replacing_file(self._corpus.parsed(name)) as draft:
            pyarrow.parquet.write_table(table, draft)


def matcher_training(corpus: Corpus, shards: Sequence[str], encoder: EncoderConfig, batch: int) -> MatcherTraining:
    """Down-sampled, or a few stock rules would fill every batch."""
    tables = [pyarrow.parquet.read_table(corpus.parsed(name)) for name in shards]
    if sum(map(len, tables)) < 10:
        raise InputError("the corpus has fewer than 10 pairs of related mentions; give more text")
    table = pyarrow.concat_tables(tables)
    kept = downsample({name: table[name].to_numpy() for name in KEYS}, most_per_type_pair=200_000)
    return MatcherTraining(encoder, batch, from_table(table.filter(kept)))
