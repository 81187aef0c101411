"""An index's `manifest.json`. It is replaced last and in one step, so it always names a whole generation."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from relatum_core.errors import InputError

FORMAT_VERSION = 1
MANIFEST = "manifest.json"


class Partition(BaseModel, frozen=True):
    name: str
    first_type: str
    second_type: str
    rows: int


class _Versioned(BaseModel):
    format_version: int


class Manifest(_Versioned):
    generation: str
    matcher: str  # the digest of its weights
    sbert: str | None
    spacy_pipeline: str
    parsed_pairs: int
    partitions: list[Partition]


def read_manifest(folder: Path) -> Manifest:
    try:
        content = (folder / MANIFEST).read_bytes()
        if (version := _Versioned.model_validate_json(content).format_version) != FORMAT_VERSION:
            raise InputError(f"{folder} has index format {version}, not {FORMAT_VERSION}; upgrade Relatum")
        return Manifest.model_validate_json(content)
    except (OSError, ValidationError) as error:
        raise InputError(f"{folder} holds no finished index; run `relatum index` to build or finish it") from error
