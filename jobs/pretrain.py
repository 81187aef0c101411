from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from jobs import options


def pretrain(
    corpus: options.Documents,
    output: Annotated[Path, Option(help="Folder for the best checkpoint.")],
    objective: Annotated[Literal["matcher"], Option(help="What to train.")] = "matcher",
    encoder: Annotated[str | None, Option(help="A Hugging Face encoder, by name or folder.")] = None,
    steps: Annotated[int, Option(min=1)] = 300,
    batch: Annotated[int, Option(min=2, help="Pairs in one worker's step.")] = 96,
    learning_rate: Annotated[float, Option(min=1e-9)] = 5e-4,
    validate_every: Annotated[int, Option(min=1, help="Steps between validations and saved states.")] = 100,
    seed: int = 41,
    name: options.RunName = None,
    workers: options.Workers = None,
    storage: options.Storage = None,
    cluster: options.Cluster = None,
    device: options.Device = None,
    precision: options.Precision = None,
    config: options.Config = None,
) -> None:
    """Train the rule matcher on unlabelled text: Ray Data parses it, and Ray Train trains."""
    from cluster.startup import ray_session
    from icl.retrieval.matcher import DEFAULT_ENCODER
    from jobs.parsed_corpus import parse_corpus, read_corpus
    from jobs.terminal import exit_if_failed
    from jobs.training_run import run_name, run_training
    from relatum.corpus import Corpus, matcher_training
    from relatum.files import local_if_folder
    from relatum.outputs import beside, errors_file
    from relatum.settings import load_settings
    from relatum.sources import list_sources
    from relatum_core.errors import InputError
    from relatum_core.nn.training import LoopConfig

    settings = load_settings(
        config, workers=workers, storage=storage, cluster=cluster, device=device, precision=precision
    )
    if "://" in settings.storage:
        raise InputError("pretrain keeps the parsed corpus in --storage; give a folder that all nodes share, not a URI")
    name, sources = run_name(name, output), list_sources(corpus)
    model = DEFAULT_ENCODER.model_copy(update={"base": local_if_folder(encoder) or DEFAULT_ENCODER.base})
    loop = LoopConfig(
        steps=steps, learning_rate=learning_rate, validate_every=validate_every, seed=seed, precision=settings.precision
    )
    parsed = Corpus(Path(settings.storage).expanduser() / "_corpus", settings.spacy_pipeline)
    with errors_file(beside(output.resolve(), "errors")) as errors:
        shards = read_corpus(parsed, sources, settings, errors)
    with ray_session(settings.ray_address):
        parse_corpus(parsed, shards, workers=None)
        identity = {"objective": objective, "encoder": model.model_dump(), "batch": batch, "data": shards}
        run_training(partial(matcher_training, parsed, shards, model, batch), loop, identity, output, name, settings)
    exit_if_failed(errors.count, errors.first, errors.path)
