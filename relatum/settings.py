"""Settings: options, over RELATUM_* variables, over the config file, over the defaults here."""

import codecs
import os
import re
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from relatum.yaml_files import read_yaml
from relatum_core.errors import InputError, explain

DEFAULT_CONFIG = Path("ray_config.yaml")


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    method: Literal["auto", "gradual", "icl"] = "auto"
    model: Path | None = None  # a checkpoint of `relatum train`; the shipped one by default
    entailment_model: str = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
    spacy_pipeline: str = "en_core_web_sm"
    device: str = "auto"
    precision: Literal["auto", "float32", "bfloat16", "float16"] = "auto"

    encoding: str = "utf-8"
    text_column: str = "text"
    id_column: str = "id"

    cluster: str | None = None
    workers: int | None = Field(default=None, ge=1)  # by default one for each GPU, or one
    storage: str = "runs"  # where training runs keep their state; on a cluster, a place that all nodes share

    @property
    def ray_address(self) -> str:
        """For jobs that always run on Ray."""
        return self.cluster or "local"

    @field_validator("cluster")
    @classmethod
    def _is_address(cls, value: str | None) -> str | None:
        if value is not None and not re.fullmatch(r"local|auto|\S+:\d+", value):
            raise ValueError("should be local, auto or HOST:PORT")
        return value

    @field_validator("encoding")
    @classmethod
    def _is_codec(cls, value: str) -> str:
        try:
            "".encode(value)
            return codecs.lookup(value).name
        except LookupError:
            raise ValueError("should name an encoding, such as utf-8, utf-16 or cp1252") from None


def load_settings(config: str | Path | None = None, **options: Any) -> Settings:
    """An option that is None was not given."""
    config = config or os.environ.get("RELATUM_CONFIG") or (DEFAULT_CONFIG if DEFAULT_CONFIG.is_file() else None)
    from_file = (read_yaml(config) if config else None) or {}
    if not isinstance(from_file, dict):
        raise InputError(f"{config} should hold lines of the form `setting: value`")
    variables = {name: os.environ.get(f"RELATUM_{name.upper()}") for name in Settings.model_fields}
    layers = {
        str(config): from_file,
        "the RELATUM_* variables": {name: value for name, value in variables.items() if value},
        "the options": {name: value for name, value in options.items() if value is not None},
    }
    merged: dict[str, Any] = {}
    for origin, values in layers.items():
        merged |= values
        try:
            settings = Settings.model_validate(merged)
        except ValidationError as error:
            raise InputError(f"{origin}: {explain(error)}") from error
    return settings
