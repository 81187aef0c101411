import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from jobs import options


def predict(
    episodes: Annotated[Path, Argument(help="Episodes in the form of FewRel's hidden test.")],
    output: Annotated[Path, Option(help="A JSON list of way indices, as FewRel's submission takes it.")],
    relations: options.Names = None,
    allow_none: Annotated[bool, Option(help="Answer -1 where no relation holds.")] = False,
    method: options.Method = None,
    model: options.Model = None,
    llm: options.Llm = None,
    templates: options.Templates = None,
    strategy: options.Strategy = None,
    count: options.Count = 4,
    index: options.Index = None,
    device: options.Device = None,
    precision: options.Precision = None,
    config: options.Config = None,
) -> None:
    """Answer episodes, in FewRel's submission format."""
    from jobs.terminal import console, progress_bar
    from relatum.build import Models
    from relatum.datasets import read_names
    from relatum.datasets.episode_files import parse_episodes, way_index
    from relatum.episode_evaluation import Approach, EpisodeRunner
    from relatum.files import read_json
    from relatum.outputs import open_output
    from relatum.settings import load_settings

    settings = load_settings(
        config,
        method=method,
        model=model,
        llm=llm,
        templates=templates,
        index=index,
        device=device,
        precision=precision,
    )
    questions = parse_episodes(read_json(episodes), read_names(relations, beside=episodes), episodes)
    with open_output(output) as file, progress_bar("episodes", len(questions)) as update:
        predictions = EpisodeRunner(Models(settings), Approach(strategy, count)).predict(questions, allow_none, update)
        json.dump([way_index(prediction.way) for prediction in predictions], file)
    console.print(f"Wrote {len(predictions):,} answers to {output}")
