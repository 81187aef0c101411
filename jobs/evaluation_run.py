"""Runs an evaluation and prints its table."""

import json
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from cluster.startup import ray_session
from jobs.terminal import console, exit_if_failed, print_table, progress_bar, results
from relatum.build import Models, build_extractor
from relatum.episode_evaluation import MEASURES, Approach, EpisodeRunner, mean_and_deviation, prediction_records
from relatum.episode_sets import EpisodeSet
from relatum.outputs import errors_file, json_line, open_output
from relatum.schema import Schema, read_schema
from relatum.settings import Settings
from relatum.sources import list_sources, read_documents
from relatum.triple_evaluation import count_verdicts, judge_triples, read_gold
from relatum.triples import Result
from relatum_core.chunks import chunks
from relatum_core.documents import CHARACTERS_AT_ONCE, Document, Failure, weight_of
from relatum_core.errors import InputError


def evaluate_episodes(sets: Iterable[EpisodeSet], approach: Approach, output: Path | None, settings: Settings) -> None:
    by_setting = defaultdict(list)
    with open_output(output or Path(os.devnull)) as file:
        for figures, lines in _work_through(sets, partial(_set_worker, approach, bool(output)), settings):
            by_setting[figures["setting"]].append(figures)
            file.write(lines)
            if approach.strategy:
                console.print(json.dumps(figures))
    print_figures("setting", by_setting)


def run_set(runner: EpisodeRunner, keep_predictions: bool, episode_set: EpisodeSet) -> tuple[dict[str, Any], str]:
    """The figures, and the predictions as JSON Lines."""
    with progress_bar(f"{episode_set.setting}, {episode_set.name}", len(episode_set.episodes)) as update:
        predictions = runner.predict(episode_set.episodes, episode_set.allow_none, update)
    records = prediction_records(episode_set, predictions) if keep_predictions else ()
    return runner.figures(episode_set, predictions), "".join(map(json_line, records))


def _set_worker(approach: Approach, keep_predictions: bool, settings: Settings) -> Callable[[EpisodeSet], Any]:
    return partial(run_set, EpisodeRunner(Models(settings), approach), keep_predictions)


def _document_worker(schema: Schema, settings: Settings) -> Callable[[list[Document | Failure]], list[Result]]:
    extractor = build_extractor(schema, settings)
    return lambda documents: list(extractor.process(documents))


def _work_through(items: Iterable[Any], make_worker: Callable[[Settings], Any], settings: Settings) -> Iterator[Any]:
    """In order: in this process or, with a cluster, spread over its workers."""
    if settings.cluster is None:
        yield from map(make_worker(settings), items)
        return
    with ray_session(settings.cluster):
        from cluster.shards import Stage, run_stages

        stage = Stage(partial(make_worker, settings.with_absolute_paths()), settings.gpus_for_a_worker)
        yield from run_stages(list(items), [stage], settings.workers, in_order=True)


def print_figures(title: str, groups: Mapping[str, Sequence[dict[str, Any]]]) -> None:
    measures = [measure for measure in MEASURES if any(measure in one for sets in groups.values() for one in sets)]
    rows = [(name, len(sets), *(mean_and_deviation(sets, m) for m in measures)) for name, sets in groups.items()]
    print_table((title, "sets", *measures), rows, to=results)


def evaluate_triples(
    places: Sequence[str], gold_path: Path, schema_path: Path, overlap: bool, output: Path | None, settings: Settings
) -> None:
    schema, gold, sources = read_schema(schema_path).build(), read_gold(gold_path), list_sources(places)
    found, ids = [], set()
    with errors_file(None) as errors, progress_bar("documents") as update:
        batches = chunks(read_documents(sources, settings), CHARACTERS_AT_ONCE, weight_of)
        for result in chain.from_iterable(_work_through(batches, partial(_document_worker, schema), settings)):
            found += result.triples
            ids.add(result.document_id)
            if result.failure:
                errors.add(result.failure)
            update(len(ids))
    if stray := next((triple.document_id for triple in gold if triple.document_id not in ids), None):
        raise InputError(f"{gold_path} names the document {stray!r}, which is not among the documents; check the ids")
    records = judge_triples(gold, found, schema.relations, overlap)
    if output:
        with open_output(output) as file:
            file.writelines(map(json_line, records))
    names = dict.fromkeys([*(relation.name for relation in schema.relations), *(triple.relation for triple in gold)])
    counted = [(name, count_verdicts(one for one in records if one["relation"] == name)) for name in names]
    rows = [
        (name, counts.gold, counts.found, f"{counts.precision:.1f}", f"{counts.recall:.1f}", f"{counts.f1:.1f}")
        for name, counts in [*counted, ("all (micro)", count_verdicts(records))]
    ]
    print_table(("relation", "gold", "found", "precision", "recall", "f1"), rows, to=results)
    exit_if_failed(errors.count, errors.first, errors.path)
