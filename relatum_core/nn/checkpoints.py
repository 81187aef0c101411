"""A trained model on disk: a folder with `model.json` and `weights.safetensors`."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from relatum_core.errors import InputError

FORMAT_VERSION = 1
METADATA, WEIGHTS = "model.json", "weights.safetensors"


def trained_weights(model: nn.Module) -> dict[str, Tensor]:
    """A copy of what training changes. Frozen weights come from the base model again."""
    kept: dict[str, Tensor] = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
    kept |= {name: buffer for name, buffer in model.named_buffers() if name.endswith("base_digest")}
    return {name: weight.detach().to("cpu", copy=True).contiguous() for name, weight in kept.items()}


def load_weights(model: nn.Module, weights: Mapping[str, Tensor], origin: Path) -> None:
    expected = trained_weights(model)
    if {name: w.shape for name, w in expected.items()} != {name: w.shape for name, w in weights.items()}:
        raise InputError(
            f"{origin}: the weights do not fit the model that {METADATA} describes; train or copy it again"
        )
    if any(not torch.equal(weights[name], expected[name]) for name in expected if name.endswith("base_digest")):
        raise InputError(
            f"{origin} was trained on other base weights than those its base model has now; train it again"
        )
    model.load_state_dict(weights, strict=False)


def write_checkpoint(folder: Path, kind: str, metadata: Mapping[str, Any], weights: Mapping[str, Tensor]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    save_file(dict(weights), folder / WEIGHTS)
    header = {"format_version": FORMAT_VERSION, "kind": kind, **metadata}
    (folder / METADATA).write_text(json.dumps(header, indent=2) + "\n", encoding="utf-8")


def read_checkpoint(folder: Path, kind: str) -> tuple[dict[str, Any], dict[str, Tensor]]:
    try:
        metadata = json.loads((folder / METADATA).read_bytes())
        version, found_kind = metadata["format_version"], metadata["kind"]
        if version != FORMAT_VERSION:
            raise InputError(f"{folder} has checkpoint format {version}, not {FORMAT_VERSION}; upgrade Relatum")
        if found_kind != kind:
            raise InputError(f"{folder} holds a {found_kind} model; a {kind} model is needed here")
        return metadata, load_file(folder / WEIGHTS)
    except (OSError, ValueError, KeyError, TypeError, SafetensorError) as error:
        raise InputError(f"{folder} is not a checkpoint ({error}); give a folder that training wrote") from error


def digest_of(folder: Path) -> str:
    """Names a checkpoint by its weights."""
    try:
        with (folder / WEIGHTS).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"{folder} is not a checkpoint ({error}); give a folder that training wrote") from error
