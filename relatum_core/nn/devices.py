"""Where a model runs, and in which number format."""

from typing import Literal

import torch

from relatum_core.errors import InputError

Precision = Literal["auto", "float32", "bfloat16", "float16"]


def pick_device(name: str = "auto") -> torch.device:
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"device {name!r} cannot be used ({error}); choose auto, cpu or cuda") from error


def pick_dtype(device: torch.device, precision: Precision = "auto") -> torch.dtype:
    """`auto` is a 16-bit format where the hardware has instructions for one. Emulating them is slower than float32."""
    if precision != "auto":
        return getattr(torch, precision)
    if device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    return torch.bfloat16 if device.type == "cpu" and torch.cpu._is_avx512_bf16_supported() else torch.float32
