"""The schema file: relations, and how to find their types."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)

from relatum.yaml_files import read_yaml
from relatum_core.entity_types import TypeRule, TypeSystem
from relatum_core.errors import InputError, explain
from relatum_core.markup import parse_markup, write_markup
from relatum_core.relations import Example, Relation, plain_words

MOST_RELATIONS = 1_000
MOST_EXAMPLES = 1_000  # for one relation


def _as_list(value: Any) -> Any:
    return [] if value is None else [value] if isinstance(value, str) else value


def _checked_markup(text: str) -> str:
    parse_markup(text)
    return text


Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Markup = Annotated[str, StringConstraints(strip_whitespace=True, max_length=10_000), AfterValidator(_checked_markup)]
WordList = Annotated[list[Words], BeforeValidator(_as_list)]


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class ExampleSpec(_Strict):
    text: Markup
    source: str = "user"

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        if isinstance(value, dict) and any(
            "subject>" in f"{key}{item}" for key, item in value.items() if key != "text"
        ):
            raise ValueError("this example has a colon, so put it in quotes")
        return {"text": value} if isinstance(value, str) else value


ExampleList = Annotated[list[ExampleSpec], Field(max_length=MOST_EXAMPLES), BeforeValidator(_as_list)]


class RelationSpec(_Strict):
    description: Annotated[str, StringConstraints(max_length=2_000)] | None = None
    subject: WordList = []
    object: WordList = []
    symmetric: bool = False
    examples: ExampleList = []
    counterexamples: ExampleList = []
    threshold: float = Field(default=0.5, ge=0, le=1)

    @model_validator(mode="before")
    @classmethod
    def _from_nothing(cls, value: Any) -> Any:
        if value is not None and not isinstance(value, Mapping):
            raise ValueError("should hold keys such as `description:` and `examples:`, indented under the name")
        return value or {}

    @model_validator(mode="after")
    def _has_meaning(self) -> Self:
        if not (self.description or "").strip() and not self.examples:
            raise ValueError("needs a description or an example")
        return self

    def build(self, name: str) -> Relation:
        return Relation(
            name=name,
            description=" ".join((self.description or "").split()),
            examples=tuple(Example(parse_markup(one.text), one.source) for one in self.examples),
            counterexamples=tuple(Example(parse_markup(one.text), one.source) for one in self.counterexamples),
            subject_types=tuple(map(plain_words, self.subject)),
            object_types=tuple(map(plain_words, self.object)),
            symmetric=self.symmetric,
            threshold=self.threshold,
        )


class TypeSpec(_Strict):
    labels: WordList = []
    terms: WordList = []


class Schema(NamedTuple):
    relations: tuple[Relation, ...]
    types: TypeSystem


class SchemaSpec(_Strict):
    relations: dict[Words, RelationSpec] = Field(min_length=1, max_length=MOST_RELATIONS)
    types: dict[Words, TypeSpec] | None = None

    def build(self) -> Schema:
        rules = {
            plain_words(name): TypeRule(tuple(map(plain_words, spec.labels)), tuple(spec.terms))
            for name, spec in (self.types or {}).items()
        }
        return Schema(tuple(spec.build(name) for name, spec in self.relations.items()), TypeSystem(rules))

    def with_examples(self, relations: Iterable[Relation]) -> "SchemaSpec":
        """A copy that also has the examples that these relations have gained."""
        spec = self.model_copy(deep=True)
        for relation in relations:
            own = spec.relations[relation.name]
            new = relation.examples[len(own.examples) :]
            own.examples = own.examples + [ExampleSpec(text=write_markup(one.pair), source=one.source) for one in new]
        return spec

    def to_yaml(self) -> str:
        content = self.model_dump(exclude_defaults=True)
        for relation in content["relations"].values():
            for key in relation.keys() & {"examples", "counterexamples"}:
                relation[key] = [one if "source" in one else one["text"] for one in relation[key]]
        return yaml.safe_dump(content, allow_unicode=True, sort_keys=False, width=100_000)


def read_schema(source: str | Path | Mapping[str, Any]) -> SchemaSpec:
    """From a YAML or JSON file, or from the same content as a dictionary."""
    content, place = (source, "the schema") if isinstance(source, Mapping) else (read_yaml(source), source)
    if not isinstance(content, Mapping):
        raise InputError(f"{place} should start with `relations:`, and list each relation under it")
    try:
        return SchemaSpec.model_validate(content)
    except ValidationError as error:
        raise InputError(f"{place}: {explain(error)}") from error
