"""What each request does. Any number of threads may call it, and a request's schema is gone when it ends."""

import threading
from collections.abc import Callable
from typing import Any

from icl.engines.base import Prompt, Sampling
from relatum.annotator import Annotator, SpacyModels
from relatum.augmenter import Augmenter
from relatum.build import Models
from relatum.extractor import Extractor, checked_rows
from relatum.http.messages import (
    MOST_CANDIDATES,
    ChatRequest,
    EpisodeReply,
    EpisodeRequest,
    ExtractRequest,
    WithRelations,
)
from relatum.schema import Schema, SchemaSpec
from relatum.triples import Result
from relatum_core.documents import Document, Failure
from relatum_core.episodes import Episode, answer_episodes
from relatum_core.errors import InputError
from relatum_core.markup import parse_markup


class Service:
    def __init__(self, models: Models, served: SchemaSpec | None, on_result: Callable[[Result], None]) -> None:
        """`models` must hand out scorers that are cheap to make and safe to call from several threads."""
        self._models, self._served, self._on_result = models, served, on_result
        self._language = SpacyModels(models.settings.spacy_pipeline)
        self._language.pipeline  # noqa: B018  (loaded before the first request)
        self._augmenting = threading.Lock()  # the retriever's parser and caches serve one thread

    def extract(self, request: ExtractRequest) -> dict[str, Any]:
        schema, rows = self._schema(request), list(checked_rows(request.documents))
        annotator = Annotator(schema, self._language)
        extractor = Extractor(schema, annotator, self._models.document_scorer())
        annotated = annotator.annotate([row for row in rows if isinstance(row, Document)])
        if extractor.has_more_candidates(annotated, MOST_CANDIDATES):
            raise InputError(f"a request may have {MOST_CANDIDATES:,} candidate pairs; send fewer documents at once")
        results = extractor.score(annotated)
        for result in results:
            self._on_result(result)
        failures = [row for row in rows if isinstance(row, Failure)] + [one.failure for one in results if one.failure]
        return {
            "triples": [triple.to_dict() for result in results for triple in result.triples],
            "errors": [failure._asdict() for failure in failures],
            "warnings": [f"{result.document_id}: {warning}" for result in results for warning in result.warnings],
        }

    def episode(self, request: EpisodeRequest) -> EpisodeReply:
        relations = self._schema(request).relations
        names = tuple(relation.name for relation in relations)
        episode = Episode(names, relations, parse_markup(request.query))
        ((way, probabilities),) = answer_episodes(
            self._models.episode_scorer(allow_none=True), [episode], allow_none=True
        )
        scores = {name: round(score, 4) for name, score in zip(names, probabilities, strict=True)}
        return EpisodeReply(relation="no_relation" if way is None else names[way], scores=scores)

    def language_models(self) -> dict[str, Any]:
        return {"data": [{"id": self._models.engine.name, "owned_by": "relatum"}] if self._models.settings.llm else []}

    def chat(self, request: ChatRequest) -> dict[str, Any]:
        text, words = request.messages[0].content, request.logprob_words
        prompts = [Prompt(text[: request.prefix_length], text[request.prefix_length :])]
        if words is None:
            sampling = Sampling(**request.model_dump(include=set(Sampling._fields)))
            return {
                "choices": [
                    {"message": {"role": "assistant", "content": self._models.engine.generate(prompts, sampling)[0]}}
                ]
            }
        (logits,) = self._models.engine.first_token_logits(prompts, words)
        alternatives = [{"token": word, "logprob": logit} for word, logit in zip(words, logits, strict=True)]
        return {"choices": [{"logprobs": {"content": [{"top_logprobs": alternatives}]}}]}

    def _schema(self, request: WithRelations) -> Schema:
        if request.relations:
            schema = SchemaSpec(relations=request.relations, types=request.types).build()
        elif self._served:
            schema = self._served.model_copy(
                update={"types": (self._served.types or {}) | (request.types or {})}
            ).build()
        else:
            raise InputError("this server was started without --schema; send `relations`")
        if request.augment is None:
            return schema
        with self._augmenting:
            augmenter = Augmenter(self._models, request.augment.strategy, request.augment.count, 0, schema.types)
            return schema._replace(relations=tuple(augmenter.augment(schema.relations)))
