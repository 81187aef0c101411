"""Runs an evaluation and prints its table."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

from jobs.terminal import console, exit_if_failed, print_table, progress_bar, results
from relatum.build import Models, build_extractor
from relatum.episode_evaluation import MEASURES, Approach, EpisodeRunner, mean_and_deviation, prediction_records
from relatum.episode_sets import EpisodeSet
from relatum.outputs import errors_file, json_line, open_output
from relatum.schema import read_schema
from relatum.settings import Settings
from relatum.sources import list_sources, read_documents
from relatum.triple_evaluation import count_verdicts, judge_triples, read_gold
from relatum_core.errors import InputError


def evaluate_episodes(sets: Iterable[EpisodeSet], approach: Approach, output: Path | None, settings: Settings) -> None:
    runner = EpisodeRunner(Models(settings), approach)
    by_setting = defaultdict(list)
    with open_output(output or Path(os.devnull)) as file:
        for episode_set in sets:
            by_setting[episode_set.setting].append(figures := run_set(runner, episode_set, file))
            if approach.strategy:
                console.print(json.dumps(figures))
    print_figures("setting", by_setting)


def run_set(runner: EpisodeRunner, episode_set: EpisodeSet, predictions_file: IO[str]) -> dict[str, Any]:
    with progress_bar(f"{episode_set.setting}, {episode_set.name}", len(episode_set.episodes)) as update:
        predictions = runner.predict(episode_set.episodes, episode_set.allow_none, update)
    if predictions_file.name != os.devnull:
        predictions_file.writelines(map(json_line, prediction_records(episode_set, predictions)))
    return runner.figures(episode_set, predictions)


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
        for result in build_extractor(schema, settings).process(read_documents(sources, settings)):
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
