from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from jobs import options


def train(
    data: Annotated[list[Path], Argument(help="FewRel, DocRED or SemEval-2010 files.")],
    output: Annotated[Path, Option(help="Folder for the best checkpoint.")],
    relations: options.Names = None,
    preset: Annotated[str, Option(help="default, paper or paper-fewrel2. Other options change it.")] = "default",
    encoder: Annotated[str | None, Option(help="A Hugging Face encoder, by name or folder.")] = None,
    markers: Annotated[str | None, Option(help="auto, packed (a sentence is encoded once) or inline.")] = None,
    lora_rank: Annotated[int | None, Option(help="0 fine-tunes every weight.")] = None,
    variant: Annotated[str | None, Option(help="cosine, gradual, gradual_base, dual or dual_base.")] = None,
    alpha: Annotated[float | None, Option(help="The exponent of the graph adjustment.")] = None,
    learn_scale: Annotated[bool | None, Option(help="Learn a factor on the logits.")] = None,
    learn_none: Annotated[bool | None, Option(help="Learn to say 'no relation'. Extraction needs it.")] = None,
    ways: int | None = None,
    shots: int | None = None,
    queries: Annotated[int | None, Option(help="For each relation of an episode.")] = None,
    batch: Annotated[int | None, Option(help="Episodes in one worker's step.")] = None,
    prompt_dropout: float | None = None,
    max_length: int | None = None,
    steps: int | None = None,
    learning_rate: float | None = None,
    warmup_steps: int | None = None,
    validate_every: Annotated[int | None, Option(help="Steps between validations and saved states.")] = None,
    validation_episodes: int | None = None,
    hold_out: Annotated[str, Option(help="Relation ids to validate on, with commas. Default: an eighth.")] = "",
    keep_val_wiki: Annotated[
        bool, Option(help="Also train on val_wiki's 16 relations, where files have them.")
    ] = False,
    seed: int | None = None,
    name: options.RunName = None,
    workers: options.Workers = None,
    storage: options.Storage = None,
    cluster: options.Cluster = None,
    device: options.Device = None,
    precision: options.Precision = None,
    config: options.Config = None,
) -> None:
    """Meta-train a GRADUAL encoder on Ray Train."""
    from cluster.startup import ray_session
    from gradual.objective import MetaTraining, usable
    from gradual.presets import choose_recipe
    from jobs.training_run import run_name, run_training
    from relatum.datasets.wikidata import plain_wordings
    from relatum.files import local_if_folder
    from relatum.settings import load_settings
    from relatum.training_data import read_training_data

    settings = load_settings(
        config, workers=workers, storage=storage, cluster=cluster, device=device, precision=precision
    )
    name = run_name(name, output)
    recipe = choose_recipe(
        preset,
        base=local_if_folder(encoder), markers=markers, lora_rank=lora_rank, max_length=max_length,
        variant=variant, alpha=alpha, learn_scale=learn_scale, learn_none=learn_none,
        ways=ways, shots=shots, queries=queries, batch=batch, prompt_dropout=prompt_dropout,
        steps=steps, learning_rate=learning_rate, warmup_steps=warmup_steps, seed=seed, precision=settings.precision,
        validate_every=validate_every, validation_episodes=validation_episodes,
    )  # fmt: skip
    episodes = recipe.episodes
    held = hold_out.replace(",", " ").split()
    split = read_training_data(data, relations, held, episodes.shots + episodes.queries, keep_val_wiki)
    training, validation = (
        usable(split.training, episodes, "training"),
        usable(split.validation, episodes, "validation"),
    )
    identity = {
        **recipe.model.model_dump(),
        **episodes.model_dump(),
        "data": split.digests,
        "relations": [sorted(dataset.relations.values()) for dataset in training],
        "hold_out": split.held_out,
    }
    objective = partial(MetaTraining, recipe.model, episodes, training, validation, plain_wordings())
    with ray_session(settings.ray_address):
        run_training(objective, recipe.loop, identity, output, name, settings)
