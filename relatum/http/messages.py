"""Requests and replies, and their limits."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from relatum.schema import Markup, RelationSpec, TypeSpec, Words
from relatum.triples import Argument, Evidence

MOST_BYTES = 10_000_000
MOST_DOCUMENTS = 10_000
MOST_RELATIONS = 200
MOST_EXAMPLES = 2_000  # of all relations together
MOST_CANDIDATES = 100_000


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Augment(_Strict):
    strategy: str = Field(pattern=r"^[a-z+-]{1,60}$")  # no module:Class, which would let a client choose code to run
    count: int = Field(default=4, ge=1, le=20)


class WithRelations(_Strict):
    relations: Annotated[dict[Words, RelationSpec], Field(min_length=1, max_length=MOST_RELATIONS)] | None = None
    types: dict[Words, TypeSpec] | None = None
    augment: Augment | None = None

    @field_validator("relations")
    @classmethod
    def _few_examples(cls, relations: dict[str, RelationSpec] | None) -> dict[str, RelationSpec] | None:
        if sum(len(one.examples) + len(one.counterexamples) for one in (relations or {}).values()) > MOST_EXAMPLES:
            raise ValueError(f"a request may have {MOST_EXAMPLES:,} examples")
        return relations


class ExtractRequest(WithRelations):
    documents: list[dict[str, Any]] = Field(
        max_length=MOST_DOCUMENTS,
        description="Each has `text`, and may have `id` and `entities`. A bad one is listed in `errors`.",
        examples=[[{"id": "a", "text": "Pia Lund founded Orbix in 2004."}]],
    )


class TripleMessage(BaseModel):
    document_id: str
    relation: str
    score: float
    subject: Argument
    object: Argument
    evidence: Evidence


class ErrorMessage(BaseModel):
    id: str
    stage: str
    message: str
    retryable: bool


class ExtractReply(BaseModel):
    triples: list[TripleMessage]
    errors: list[ErrorMessage]
    warnings: list[str]


class EpisodeRequest(WithRelations):
    query: Markup = Field(examples=["<subject>Pia Lund</subject> founded <object>Orbix</object>."])


class EpisodeReply(BaseModel):
    relation: str
    scores: dict[str, float]


class ChatMessage(BaseModel):
    role: Literal["user"]
    content: str = Field(min_length=1)


class ChatRequest(BaseModel):
    """As much of OpenAI's chat API as Relatum's own jobs use."""

    messages: list[ChatMessage] = Field(min_length=1, max_length=1)
    logprob_words: Annotated[list[Words], Field(min_length=1, max_length=20)] | None = None
    prefix_length: int = Field(default=0, ge=0)
    temperature: float = Field(default=0.6, ge=0, le=2)
    top_p: float = Field(default=0.95, gt=0, le=1)
    top_k: int = Field(default=20, ge=1, le=1_000)
    max_tokens: int = Field(default=1_000, ge=1, le=4_000)
    seed: int = Field(default=0, ge=0, lt=2**63)
