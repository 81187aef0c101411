from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from jobs import options


def index(
    corpus: options.Documents,
    output: Annotated[Path, Option(help="Folder for the index. On a cluster, one that all nodes share.")],
    sbert: Annotated[bool, Option(help="Also embed whole sentences, for the sbert strategy.")] = True,
    most_per_type_pair: Annotated[int, Option(min=1, help="Flattens the commonest pairs of entity types.")] = 200_000,
    matcher: options.Matcher = None,
    text_column: options.TextColumn = None,
    id_column: options.IdColumn = None,
    encoding: options.Encoding = None,
    workers: Annotated[int | None, Option(help="Default: one for each CPU; for embedding, each GPU.")] = None,
    cluster: options.Cluster = None,
    device: options.Device = None,
    config: options.Config = None,
) -> None:
    """Parse, embed and index a corpus on Ray Data, for `augment`. Run it again to resume."""
    from cluster.startup import ray_session
    from icl.retrieval.sbert import DEFAULT_SBERT
    from jobs.parsed_corpus import parse_corpus, read_corpus, run_stage
    from jobs.terminal import console, exit_if_failed
    from relatum.corpus import Corpus
    from relatum.files import locked
    from relatum.index_build import WORK, IndexBuild, PartitionWriter, ShardEmbedder
    from relatum.outputs import errors_file
    from relatum.settings import load_settings
    from relatum.sources import list_sources

    settings = load_settings(
        config, matcher=matcher, text_column=text_column, id_column=id_column, encoding=encoding,
        workers=workers, cluster=cluster, device=device,
    )  # fmt: skip
    sources = list_sources(corpus, ignore=[output])
    with locked(output), errors_file(output / "_errors.jsonl") as errors:
        parsed = Corpus(output / WORK, settings.spacy_pipeline)
        shards = read_corpus(parsed, sources, settings, errors)
        build = IndexBuild(output, parsed, shards, settings, DEFAULT_SBERT if sbert else None, most_per_type_pair)
        with ray_session(settings.ray_address):
            from cluster.shards import elsewhere

            parse_corpus(parsed, shards, settings.workers)
            manifest = elsewhere(build.select)
            use_gpus = settings.device != "cpu"
            run_stage("embedding", partial(ShardEmbedder, build), shards, build.embedded, settings.workers, use_gpus)
            names = [partition.name for partition in manifest.partitions]
            run_stage("indexing", partial(PartitionWriter, build), names, build.partition_rows, settings.workers)
        build.publish(manifest)
    kept = sum(partition.rows for partition in manifest.partitions)
    console.print(f"Indexed {kept:,} of {manifest.parsed_pairs:,} pairs, in {len(names)} partitions, in {output}")
    exit_if_failed(errors.count, errors.first, errors.path)
