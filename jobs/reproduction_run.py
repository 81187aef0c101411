"""Runs each row of a table on each set of episodes, and keeps what is finished."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from icl.retrieval.manifest import read_manifest
from jobs.evaluation_run import print_figures, run_set
from relatum.build import Models
from relatum.episode_evaluation import Approach, EpisodeRunner
from relatum.episode_sets import EpisodeSet
from relatum.files import locked, read_json, write_text
from relatum.paper_tables import TABLES
from relatum.settings import Settings
from relatum_core.errors import InputError


def reproduce_table(table: int, sets: Iterable[EpisodeSet], output: Path, settings: Settings) -> None:
    if table not in TABLES:
        raise InputError(f"there is no table {table} to run; choose one of {', '.join(map(str, TABLES))}")
    retrieves = any(row.strategy for row in TABLES[table])
    if settings.llm is None or (retrieves and settings.index is None):
        raise InputError(f"table {table} needs --llm" + (" and --index" if retrieves else ""))
    generation = read_manifest(settings.index).generation if settings.index else None
    models = Models(settings)
    by_row = defaultdict(list)
    with locked(output):
        for episode_set in sets:
            episodes = hashlib.sha256(repr(episode_set).encode()).hexdigest()
            for row in TABLES[table]:
                # A cell is named by all that decides it, so another model or index never reuses it.
                identity = (episodes, row, models.llm_identity(), settings.prompt, settings.type_filter, generation)
                digest = hashlib.sha256(repr(identity).encode()).hexdigest()[:12]
                cell = output / (re.sub(r"[^\w+-]+", "_", f"{row.name} {episode_set.name} {digest}") + ".json")
                if not cell.exists():
                    runner = EpisodeRunner(
                        models.changed(**row.settings), Approach(row.strategy, row.added, random_choice=True)
                    )
                    figures, predictions = run_set(runner, True, episode_set)
                    write_text(cell.with_suffix(".predictions.jsonl"), predictions)
                    write_text(cell, json.dumps({"row": row.name, "llm": models.engine.name, **figures}, indent=2))
                by_row[row.name].append(read_json(cell))
    print_figures("row", by_row)
