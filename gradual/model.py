"""The encoder, the texts that it reads for a relation, and the logits that it gives."""

import math
from pathlib import Path

import torch
from pydantic import BaseModel, ConfigDict, Field
from torch import Tensor, nn

from gradual import equations
from relatum_core.nn.checkpoints import load_weights, read_checkpoint
from relatum_core.nn.encoder import EncoderConfig, PairEncoder
from relatum_core.relations import Relation

KIND = "gradual"
SHIPPED = Path(__file__).parent / "weights"

_FIRST_SCALE = {"cosine": 20.0, "dual": 1.0, "dual_base": 1.0, "gradual": 50.0, "gradual_base": 50.0}


class ModelConfig(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    encoder: EncoderConfig = EncoderConfig()
    variant: equations.Variant = "cosine"
    alpha: float = Field(default=1.0, ge=0)
    learn_scale: bool = True  # False: the logit exactly as the paper prints it
    learn_none: bool = True  # False: as in the paper, the model ranks relations and cannot say "none"


class Gradual(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.config = config
        self.encoder = PairEncoder(config.encoder)
        scale = _FIRST_SCALE[config.variant] if config.learn_scale else 1.0
        self.log_scale = nn.Parameter(torch.tensor(math.log(scale)), requires_grad=config.learn_scale)
        self.none_direction = nn.Parameter(torch.zeros(self.encoder.width), requires_grad=config.learn_none)

    @classmethod
    def load(cls, folder: Path = SHIPPED) -> "Gradual":
        metadata, weights = read_checkpoint(folder, KIND)
        model = cls(ModelConfig.model_validate(metadata["model"]))
        load_weights(model, weights, folder)
        return model

    def logits(self, query: Tensor, support: Tensor, label: Tensor) -> Tensor:
        """[..., Q, N]: each relation's logit less that of "none". Within one query only differences matter."""
        with torch.autocast(query.device.type, enabled=False):
            logits = equations.logits(self.config.variant, query, support, label, self.config.alpha)
            none = (query @ self.none_direction).unsqueeze(-1)
            return self.log_scale.exp() * (logits - self._first_none()) - none

    def _first_none(self) -> float:
        # Unrelated vectors have a positive cosine, so "none" starts out halfway to a perfect match.
        return 0.5 if self.config.variant == "cosine" else 0.0


def label_instance(relation: Relation) -> str:
    return f"{relation.phrase}: {relation.description}" if relation.description else relation.phrase


def label_prompt(relation: Relation) -> str:
    """What stands before a support sentence. A query has no prompt."""
    return f"{relation.description or relation.phrase}:"
