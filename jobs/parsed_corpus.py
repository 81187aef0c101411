"""What `index` and `pretrain` share: reading a corpus into shards, and parsing those on Ray Data."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from jobs.terminal import progress_bar
from relatum.corpus import Corpus, ShardParser
from relatum.outputs import ErrorsFile
from relatum.settings import Settings
from relatum.sources import Source, read_documents
from relatum_core.documents import Document


def read_corpus(corpus: Corpus, sources: Sequence[Source], settings: Settings, errors: ErrorsFile) -> list[str]:
    def good_documents() -> Iterator[Document]:
        for document in read_documents(sources, settings):
            if isinstance(document, Document):
                yield document
            else:
                errors.add(document)

    with progress_bar("reading") as update:
        return corpus.write_shards(good_documents(), update)


def parse_corpus(corpus: Corpus, shards: Sequence[str], workers: int | None) -> None:
    run_stage("parsing", partial(ShardParser, corpus), shards, corpus.parsed, workers)


def run_stage(
    label: str,
    make_worker: Callable[[], Callable[[str], None]],
    names: Sequence[str],
    result: Callable[[str], Path],
    workers: int | None,
    use_gpus: bool = False,
) -> None:
    """Works on the names whose `result` file is missing. Ray must be up."""
    from cluster.shards import Stage, run_stages

    left = [name for name in names if not result(name).exists()]
    with progress_bar(label, len(names)) as update:
        for count, _ in enumerate(run_stages(left, [Stage(make_worker, int(use_gpus))], workers), start=1):
            update(len(names) - len(left) + count)
