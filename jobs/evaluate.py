from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from jobs import options


def evaluate(
    data: Annotated[list[str], Argument(help="FewRel, TACRED or episode files. With --gold, documents.")],
    output: Annotated[Path | None, Option(help="A JSON Lines file for every prediction.")] = None,
    gold: Annotated[Path | None, Option(help="Gold triples for the documents. Needs --schema.")] = None,
    schema: Annotated[Path | None, Option(help="The relations of --gold.")] = None,
    overlap: Annotated[bool, Option(help="With --gold: spans match if they share half their union.")] = False,
    relations: options.Names = None,
    benchmark: options.Benchmark = None,
    ways: Annotated[int | None, Option(min=2, help="Default: 5 and 10.")] = None,
    shots: Annotated[int | None, Option(min=1, help="Default: 1 and 5.")] = None,
    none_rate: options.NoneRate = 0.0,
    episodes: options.Episodes = None,
    seeds: options.Seeds = None,
    method: options.Method = None,
    model: options.Model = None,
    llm: options.Llm = None,
    prompt: options.PromptKind = None,
    templates: options.Templates = None,
    type_filter: options.TypeFilter = None,
    random_choice: options.RandomChoice = False,
    strategy: options.Strategy = None,
    count: options.Count = 4,
    index: options.Index = None,
    matcher: options.Matcher = None,
    cluster: options.Cluster = None,
    workers: options.Workers = None,
    device: options.Device = None,
    precision: options.Precision = None,
    config: options.Config = None,
) -> None:
    """Score a method on episodes, or on documents with gold triples."""
    from jobs.evaluation_run import evaluate_episodes, evaluate_triples
    from relatum.episode_evaluation import Approach
    from relatum.episode_sets import Sampling, read_episode_sets
    from relatum.settings import load_settings
    from relatum_core.errors import InputError

    settings = load_settings(
        config, method=method, model=model, llm=llm, prompt=prompt, templates=templates, type_filter=type_filter,
        index=index, matcher=matcher, device=device, precision=precision, cluster=cluster, workers=workers,
    )  # fmt: skip
    if gold or schema:
        if not (gold and schema) or strategy:
            raise InputError(
                "scoring triples takes --gold and --schema, and no --strategy: run `relatum augment` first"
            )
        evaluate_triples(data, gold, schema, overlap, output, settings)
    else:
        sampling = Sampling(benchmark, ways, shots, none_rate, episodes, seeds or ())
        sets = (one for path in data for one in read_episode_sets(Path(path), relations, sampling))
        evaluate_episodes(sets, Approach(strategy, count, random_choice=random_choice), output, settings)
