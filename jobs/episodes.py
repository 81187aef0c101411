import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from jobs import options


def episodes(
    data: Annotated[Path, Argument(help="A FewRel or TACRED file.")],
    output: Annotated[Path, Option(help="A JSON file in the form of FewRel's hidden test.")],
    relations: options.Names = None,
    benchmark: options.Benchmark = None,
    ways: Annotated[int, Option(min=2)] = 5,
    shots: Annotated[int, Option(min=1)] = 1,
    none_rate: options.NoneRate = 0.0,
    episodes: options.Episodes = None,
    seed: Annotated[int | None, Option(help="Default: the first of the papers' five.")] = None,
    answers: Annotated[bool, Option(help="Write each episode's answer too, for `evaluate`.")] = True,
) -> None:
    """Draw one set of N-way K-shot episodes and save it."""
    from jobs.terminal import console
    from relatum.datasets.episode_files import episode_records
    from relatum.episode_sets import Sampling, read_episode_sets
    from relatum.files import write_text

    sampling = Sampling(benchmark, ways, shots, none_rate, episodes, () if seed is None else (seed,))
    drawn = next(read_episode_sets(data, relations, sampling))
    write_text(output, json.dumps(episode_records(drawn.episodes, answers)))
    console.print(f"Wrote {len(drawn.episodes):,} queries ({drawn.setting}, {drawn.name}) to {output}")
