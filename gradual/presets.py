"""Named training settings. Options change single values of the chosen preset."""

from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from gradual.model import ModelConfig
from gradual.objective import EpisodeConfig
from relatum_core.errors import InputError, explain
from relatum_core.nn.encoder import EncoderConfig
from relatum_core.nn.training import LoopConfig


class Recipe(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    model: ModelConfig = ModelConfig()
    episodes: EpisodeConfig = EpisodeConfig()
    loop: LoopConfig = LoopConfig()

    def changed(self, **values: Any) -> "Recipe":
        """Finds each value's section by its name. None changes nothing."""
        recipe = self.model_dump()
        sections = [recipe["model"], recipe["model"]["encoder"], recipe["episodes"], recipe["loop"]]
        for name, value in values.items():
            if value is not None:
                next(section for section in sections if name in section)[name] = value
        return Recipe.model_validate(recipe)


# Table 5. What the paper leaves open follows its predecessors SimpleFSRE, GM_GEN and LPD.
_PAPER = Recipe(
    model=ModelConfig(
        encoder=EncoderConfig(base="google-bert/bert-base-uncased", markers="inline", lora_rank=0, dropout=True),
        variant="gradual",
        learn_scale=False,
        learn_none=False,
    ),
    episodes=EpisodeConfig(
        ways=10, queries=1, neighbours=0, rewording=0, name_dropout=0, batch=4, validation_episodes=1_000
    ),
    loop=LoopConfig(steps=20_000, learning_rate=5e-6, warmup_steps=300, validate_every=1_000),
)

PRESETS = {
    "default": Recipe(),
    "paper": _PAPER,
    "paper-fewrel2": _PAPER.changed(learning_rate=2e-5, prompt_dropout=0.8),
}


def choose_recipe(preset: str, **values: Any) -> Recipe:
    if preset not in PRESETS:
        raise InputError(f"there is no preset {preset!r}; choose one of {', '.join(PRESETS)}")
    try:
        recipe = PRESETS[preset].changed(**values)
    except ValidationError as error:
        raise InputError(f"the options: {explain(error)}") from error
    if recipe.model.encoder.lora_rank == 0 and preset == "default" and values.get("learning_rate") is None:
        return recipe.changed(learning_rate=3e-5)  # LoRA's rate would wreck the base weights
    return recipe
