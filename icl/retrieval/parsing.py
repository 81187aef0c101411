"""From documents to the pairs of mentions that a short dependency path joins."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spacy.tokens import Doc

from icl.retrieval.dependencies import Token
from icl.retrieval.rules import PathFinder, path_to
from relatum_core.documents import Document
from relatum_core.entity_types import TypeSystem
from relatum_core.errors import InputError
from relatum_core.finder import MentionFinder, Spacing
from relatum_core.relations import plain_words
from relatum_core.sentences import SentenceSplitter
from relatum_core.spacy_pipeline import load_pipeline
from relatum_core.spans import Mention, Pair, Span

LONGEST_PATH = 4  # edges; a longer one rarely states a relation
LONGEST_EXAMPLE = 600  # characters; a longer sentence makes a poor example
_NOT_ARGUMENTS = ("ORDINAL", "CARDINAL")  # mostly counts and ranks of other nouns
_MAY_HOLD_TWO_NAMES = re.compile(r"\s\W*[A-ZÀ-Þ\d]")


class CorpusPair(NamedTuple):
    """Two mentions in text order. Which is the subject is up to the example that retrieves them."""

    document_id: str
    text: str
    first: Span
    second: Span
    first_type: str
    second_type: str
    path: str

    def as_pair(self, subject_first: bool = True) -> Pair:
        pair = Pair(self.text, self.first, self.second)
        return pair if subject_first else pair.swapped()


class _Sentence(NamedTuple):
    document_id: str
    text: str
    given: Sequence[Mention] | None  # spans index `text`


class RuleExtractor:
    def __init__(self, spacy_pipeline: str) -> None:
        pipeline = load_pipeline(spacy_pipeline, exclude=("tagger", "attribute_ruler", "lemmatizer"))
        if "parser" not in pipeline.pipe_names:
            raise InputError(f"the spaCy pipeline {spacy_pipeline!r} has no parser, which rules need")
        self._pipeline, self._finder = pipeline, MentionFinder(pipeline, TypeSystem())
        self._splitter = SentenceSplitter()

    def corpus_pairs(self, documents: Sequence[Document], longest: int | None = LONGEST_PATH) -> list[CorpusPair]:
        sentences = [sentence for document in documents for sentence in self._sentences(document)]
        found = iter(self._finder.find([sentence.text for sentence in sentences if sentence.given is None]))
        mentions = [
            [mention for mention in next(found) if mention.type not in _NOT_ARGUMENTS] if given is None else given
            for _, _, given in sentences
        ]
        wanted = [
            (sentence, members) for sentence, members in zip(sentences, mentions, strict=True) if len(members) > 1
        ]
        pairs = []
        with self._pipeline.memory_zone():
            for (sentence, members), parse in zip(wanted, self._parse([one.text for one, _ in wanted]), strict=True):
                for first, second, path in parse.paths([mention.span for mention in members], longest):
                    one, other = members[first], members[second]
                    types = plain_words(one.type), plain_words(other.type)
                    pairs.append(CorpusPair(sentence.document_id, sentence.text, one.span, other.span, *types, path))
        return pairs

    def describe(self, pairs: Sequence[Pair]) -> list[CorpusPair]:
        """Examples in the form of corpus pairs. A type that the pipeline does not see there is left empty."""
        texts = [pair.text for pair in pairs]
        described = []
        for pair, mentions, parse in zip(pairs, self._finder.find(texts), list(self._parse(texts)), strict=True):
            spans = sorted((pair.subject, pair.object))
            path = next((path for _, _, path in parse.paths(spans, None)), ">dep")
            first, second = (next((plain_words(m.type) for m in mentions if m.span.overlaps(s)), "") for s in spans)
            described.append(CorpusPair("", pair.text, spans[0], spans[1], first, second, path))
        return described

    def _sentences(self, document: Document) -> Iterator[_Sentence]:
        for span, mentions in self._splitter.split(document.text, document.mentions or ()):
            text = span.of(document.text)
            if len(text) <= LONGEST_EXAMPLE and (mentions or _MAY_HOLD_TWO_NAMES.search(text)):
                given = [mention._replace(span=mention.span.shifted(-span.start)) for mention in mentions]
                yield _Sentence(document.id, text, None if document.mentions is None else given)

    def _parse(self, texts: Sequence[str]) -> Iterator["_Parse"]:
        spacings = [Spacing(text) for text in texts]
        docs = (_as_one_sentence(self._pipeline.make_doc(spacing.plain)) for spacing in spacings)
        return map(_Parse, self._pipeline.pipe(docs, disable=["ner"], batch_size=128), spacings)


class _Parse:
    def __init__(self, doc: Doc, spacing: Spacing) -> None:
        self._finder = PathFinder([Token(token.text, token.head.i, token.dep_) for token in doc])
        self._spans = [spacing.original(doc[at : at + 1]) for at in range(len(doc))]

    def paths(self, mentions: Sequence[Span], longest: int | None) -> Iterator[tuple[int, int, str]]:
        """For each two of the sorted mentions that a path joins, their numbers and the path."""
        tokens = [[at for at, span in enumerate(self._spans) if span.overlaps(mention)] for mention in mentions]
        for first in range(len(mentions) - 1):
            paths = self._finder.paths_from(tokens[first], longest)
            for second in range(first + 1, len(mentions)):
                if not mentions[first].overlaps(mentions[second]) and (path := path_to(paths, tokens[second])):
                    yield first, second, path


def _as_one_sentence(doc: Doc) -> Doc:
    """Or the parser may split it again, and leave two mentions without a path."""
    for token in doc:
        token.is_sent_start = token.i == 0
    return doc
