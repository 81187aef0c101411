"""Few-shot relation extraction.

import relatum

extractor = relatum.load("relations.yaml")
triples = extractor.extract("Pia Lund founded Orbix in 2004.")
"""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from relatum.triples import Result, Triple
from relatum_core.errors import DocumentError, EngineError, InputError, RelatumError

if TYPE_CHECKING:
    from relatum.extractor import Extractor

__all__ = ["DocumentError", "EngineError", "InputError", "RelatumError", "Result", "Triple", "load"]


def load(schema: str | Path | Mapping[str, Any], *, config: str | Path | None = None, **settings: Any) -> "Extractor":
    """An extractor for a schema file or dictionary. Keywords are settings, such as `method="gradual"`."""
    from relatum.build import build_extractor
    from relatum.schema import read_schema
    from relatum.settings import load_settings

    return build_extractor(read_schema(schema).build(), load_settings(config, **settings))
