"""Settings: options, over RELATUM_* variables, over the config file, over the defaults here."""

import codecs
import os
import re
from pathlib import Path
from typing import Any, Literal, Self

import yaml
from pydantic import BaseModel, ConfigDict, Field, SecretStr, ValidationError, field_validator, model_validator

from relatum.files import local_if_folder
from relatum.yaml_files import read_yaml
from relatum_core.errors import InputError, explain

DEFAULT_CONFIG = Path("ray_config.yaml")
DEFAULT_LLM = "Qwen/Qwen3-4B"
_TRIPLE_FIELDS = ("document_id", "relation", "score", "subject", "object", "evidence")


class Replicas(BaseModel):
    """One Serve deployment."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    replicas: int = Field(default=1, ge=1)
    max_replicas: int | None = Field(default=None, ge=1)  # if given it autoscales, and `replicas` is the minimum
    target_requests: float = Field(default=8, gt=0)  # in progress on one replica, above which another is added
    scale_up_after: float = Field(default=10, ge=0)  # seconds
    cpus: float = Field(default=0, ge=0)  # reserved for each replica; 0 shares the node's, as on a laptop
    gpus: float = Field(default=0, ge=0)  # for vLLM, also the degree of tensor parallelism

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if self.max_replicas is not None and self.max_replicas < self.replicas:
            raise ValueError("max_replicas is below replicas")
        return self


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    method: Literal["auto", "gradual", "icl"] = "auto"
    model: Path | None = None  # a checkpoint of `relatum train`; the shipped one by default
    entailment_model: str = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
    spacy_pipeline: str = "en_core_web_sm"
    device: str = "auto"
    precision: Literal["auto", "float32", "bfloat16", "float16"] = "auto"

    llm: str | None = None  # a model's name or folder, a server's URL, or "default" for DEFAULT_LLM
    llm_engine: Literal["auto", "vllm", "transformers"] = "auto"  # auto: vLLM where it is installed
    llm_model: str | None = None  # which of a server's models
    llm_api_key: SecretStr | None = None
    llm_timeout: float = Field(default=120, gt=0)  # seconds
    llm_max_length: int = Field(default=8_192, ge=16)  # tokens in a prompt
    llm_max_new_tokens: int = Field(default=1_000, ge=1)
    vllm: dict[str, Any] = {}  # engine arguments, such as tensor_parallel_size
    prompt: Literal["binary", "multiclass", "entities_only"] = "binary"
    templates: Path | None = None
    type_filter: bool | None = None  # by default on for episodes; documents' mentions have types already

    index: Path | None = None
    matcher: Path | None = None  # a checkpoint of `relatum pretrain`; the shipped one by default

    encoding: str = "utf-8"
    text_column: str = "text"
    id_column: str = "id"
    keep_columns: tuple[str, ...] = ()

    cluster: str | None = None
    workers: int | None = Field(default=None, ge=1)  # by default one for each GPU, or one
    storage: str = "runs"  # where training runs keep their state; on a cluster, a place that all nodes share
    dashboard: str = "http://127.0.0.1:8265"  # where submit, deploy, scale and status reach the cluster
    runtime_env: dict[str, Any] = {}  # Ray's, for submit and deploy: pip, env_vars and so on

    host: str = "127.0.0.1"
    port: int = Field(default=8000, ge=1, le=65_535)
    api_key: SecretStr | None = None
    metrics_port: int | None = Field(default=None, ge=1, le=65_535)  # of a Ray that `serve` starts
    most_requests: int = Field(default=64, ge=1)  # in progress on an ingress replica; as many again may wait
    ingress: Replicas = Replicas()
    encoder: Replicas = Replicas()
    judge: Replicas = Replicas()

    @property
    def ray_address(self) -> str:
        """For jobs that always run on Ray."""
        return self.cluster or "local"

    @property
    def gpus_for_a_worker(self) -> int:
        return 0 if self.device == "cpu" else self.vllm.get("tensor_parallel_size", 1)

    def with_absolute_paths(self) -> "Settings":
        """For workers, which have another working folder."""
        values = {name: getattr(self, name) for name in ("model", "templates", "index", "matcher")}
        changes: dict[str, Any] = {name: path.resolve() for name, path in values.items() if path}
        changes |= {
            name: local_if_folder(getattr(self, name)) for name in ("llm", "entailment_model", "spacy_pipeline")
        }
        return self.model_copy(update=changes)

    @field_validator("cluster")
    @classmethod
    def _is_address(cls, value: str | None) -> str | None:
        if value is not None and not re.fullmatch(r"local|auto|\S+:\d+", value):
            raise ValueError("should be local, auto or HOST:PORT")
        return value

    @field_validator("keep_columns", mode="before")
    @classmethod
    def _column_names(cls, value: Any) -> Any:
        names = [name.strip() for name in value.split(",")] if isinstance(value, str) else value
        if isinstance(names, list | tuple) and (taken := [name for name in names if name in _TRIPLE_FIELDS]):
            raise ValueError(f"a triple has its own {taken[0]!r}; rename that column")
        return names

    @field_validator("llm")
    @classmethod
    def _default_llm(cls, value: str | None) -> str | None:
        return DEFAULT_LLM if value == "default" else value

    @field_validator("vllm", mode="before")
    @classmethod
    def _typed_values(cls, value: Any) -> Any:
        """Our YAML leaves scalars as text, and vLLM converts nothing."""
        try:
            if isinstance(value, dict):
                return {key: cls._typed_values(item) for key, item in value.items()}
            return yaml.safe_load(value) if isinstance(value, str) else value
        except yaml.YAMLError:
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
