from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from jobs import options


def reproduce(
    table: Annotated[int, Argument(help="1 or 14 (FS-TACRED), 13 or 15 (FS-FewRel), or the ablations 11, 20 or 21.")],
    data: Annotated[list[Path], Argument(help="FS-TACRED's episode files, TACRED's test.json, or val_wiki.json.")],
    output: Annotated[Path, Option(help="Folder for each row's figures and predictions.")],
    llm: options.Llm = None,
    index: options.Index = None,
    matcher: options.Matcher = None,
    relations: options.Names = None,
    episodes: options.Episodes = None,
    seeds: options.Seeds = None,
    templates: options.Templates = None,
    device: options.Device = None,
    precision: options.Precision = None,
    config: options.Config = None,
) -> None:
    """Run a table of the in-context learning paper with any model. Run it again to resume."""
    from jobs.reproduction_run import reproduce_table
    from relatum.episode_sets import Sampling, read_episode_sets
    from relatum.settings import load_settings

    settings = load_settings(
        config,
        method="icl",
        llm=llm,
        index=index,
        matcher=matcher,
        templates=templates,
        device=device,
        precision=precision,
    )
    sampling = Sampling("fs-fewrel", episodes=episodes, seeds=seeds or ())
    reproduce_table(
        table, (one for path in data for one in read_episode_sets(path, relations, sampling)), output, settings
    )
