"""The first stage of extraction: documents to sentences with their mentions and entities."""

import threading
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import spacy

from relatum.schema import Schema
from relatum_core.documents import Document, Sentence
from relatum_core.entities import Entity, identify
from relatum_core.finder import MentionFinder
from relatum_core.scorer import regroup
from relatum_core.sentences import SentenceSplitter
from relatum_core.spacy_pipeline import load_pipeline
from relatum_core.spans import Mention

_SENTENCES_AT_ONCE = 2_000  # bounds spaCy's memory in a long document


class Annotated(NamedTuple):
    document: Document
    sentences: list[Sentence]
    entities: dict[Mention, Entity]


class SpacyModels:
    """The spaCy objects, which are slow to load and serve any schema, but only one thread at a time."""

    def __init__(self, spacy_pipeline: str) -> None:
        self._pipeline_name = spacy_pipeline
        self.splitter = SentenceSplitter()
        self.lock = threading.Lock()

    @cached_property
    def pipeline(self) -> spacy.Language:
        return load_pipeline(self._pipeline_name)


class Annotator:
    def __init__(self, schema: Schema, language: SpacyModels) -> None:
        self._schema, self._language = schema, language

    @cached_property
    def _finder(self) -> MentionFinder:
        """Loaded at the first raw text: given entities need no pipeline, and may have any type."""
        finder = MentionFinder(self._language.pipeline, self._schema.types)
        finder.require_types(self._schema.relations)
        return finder

    def annotate(self, documents: Sequence[Document]) -> list[Annotated]:
        with self._language.lock:
            return self._annotate(documents)

    def _annotate(self, documents: Sequence[Document]) -> list[Annotated]:
        split = [self._language.splitter.split(document.text, document.mentions or ()) for document in documents]
        raw = [number for number, document in enumerate(documents) if document.mentions is None]
        texts = [sentence.span.of(documents[number].text) for number in raw for sentence in split[number]]
        found = (
            mentions
            for at in range(0, len(texts), _SENTENCES_AT_ONCE)
            for mentions in self._finder.find(texts[at : at + _SENTENCES_AT_ONCE])
        )
        for number, per_sentence in zip(raw, regroup(found, [split[number] for number in raw]), strict=True):
            split[number] = [
                Sentence(span, [mention._replace(span=mention.span.shifted(span.start)) for mention in mentions])
                for (span, _), mentions in zip(split[number], per_sentence, strict=True)
            ]
        return [
            Annotated(
                document, sentences, identify(document.id, document.text, [m for s in sentences for m in s.mentions])
            )
            for document, sentences in zip(documents, split, strict=True)
        ]
