"""Spares DeBERTa the relative positions that a short input cannot have.

Each layer scores every token against all 512 position vectors, which on a sentence is about half of its work. The
vectors that are left out would never be read, so the result is the same.
"""

from typing import Any


def trim_positions(model: Any, length: int) -> None:
    """Prepares the model for inputs of up to `length` tokens. Other architectures are left alone."""
    if model.config.model_type != "deberta-v2" or not model.config.relative_attention:
        return
    encoder = model.base_model.encoder
    vectors = type(encoder).get_rel_embedding(encoder)
    middle = len(vectors) // 2
    reach = min(length, middle)
    encoder.get_rel_embedding = lambda: vectors[middle - reach : middle + reach]
    for layer in encoder.layer:
        layer.attention.self.pos_ebd_size = reach
