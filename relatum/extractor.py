"""Documents in, triples out."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from relatum.annotator import Annotated, Annotator
from relatum.schema import Schema
from relatum.sources import with_unique_ids
from relatum.triples import Argument, Evidence, Result, Triple
from relatum_core.candidates import MOST_CANDIDATES, Proposal, propose
from relatum_core.chunks import chunks
from relatum_core.documents import CHARACTERS_AT_ONCE, Document, Failure, parse_row, weight_of
from relatum_core.entity_types import plain_label
from relatum_core.errors import DocumentError
from relatum_core.scorer import Scorer, probability, with_retries
from relatum_core.sentences import LONGEST_SENTENCE
from relatum_core.spans import Mention, Span

Input = str | Mapping[str, Any]

_CANDIDATES_AT_ONCE = 2_000  # fills batches across sentences, and bounds memory in a long document

logger = logging.getLogger("relatum")


class _Work(NamedTuple):
    """One sentence's candidates, and where their triples go."""

    source: Annotated
    result: Result
    sentence: Span
    proposals: list[Proposal]


class Extractor:
    """Made by `relatum.load`. Use one from one thread at a time."""

    def __init__(self, schema: Schema, annotator: Annotator, scorer: Scorer, keep_columns: Sequence[str] = ()) -> None:
        self.schema, self._annotator, self._scorer, self._keep = schema, annotator, scorer, keep_columns

    def extract(self, documents: Input | Iterable[Input]) -> list[Triple]:
        """The triples of a text, a row (`{"text", "id"?, "entities"?}`) or any number of either.

        A bad row raises DocumentError. `stream` reports it and goes on.
        """
        checked = list(checked_rows(documents, self._keep))
        bad_rows = [document for document in checked if isinstance(document, Failure)]
        triples = []
        for result in self.process(bad_rows or checked):
            if result.failure:
                raise DocumentError(f"document {result.document_id}: {result.failure.message}")
            triples += result.triples
            for warning in result.warnings:
                logger.warning("document %s: %s", result.document_id, warning)
        return triples

    def stream(self, documents: Input | Iterable[Input]) -> Iterator[Result]:
        """One result for each document, in order, without holding them all in memory."""
        return self.process(checked_rows(documents, self._keep))

    def process(self, documents: Iterable[Document | Failure]) -> Iterator[Result]:
        for chunk in chunks(documents, CHARACTERS_AT_ONCE, weight_of):
            good = [document for document in chunk if isinstance(document, Document)]
            results = iter(self.score(self._annotator.annotate(good)))
            yield from (Result(item.id, failure=item) if isinstance(item, Failure) else next(results) for item in chunk)

    def score(self, documents: Sequence[Annotated]) -> list[Result]:
        """The second stage: annotated documents to results."""
        results = [Result(annotated.document.id) for annotated in documents]
        pending = (work for both in zip(documents, results, strict=True) for work in self._propose(*both))
        for batch in chunks(pending, _CANDIDATES_AT_ONCE, lambda work: len(work.proposals)):
            self._score_batch(batch)
        return [Result(one.document_id, failure=one.failure) if one.failure else one for one in results]

    def has_more_candidates(self, documents: Sequence[Annotated], limit: int) -> bool:
        sizes = (len(work.proposals) for source in documents for work in self._propose(source, Result("")))
        return any(total > limit for total in accumulate(sizes))

    def _score_batch(self, batch: Sequence[_Work]) -> None:
        try:
            scores = with_retries(self._scorer, [[proposal.candidate for proposal in work.proposals] for work in batch])
        except DocumentError as error:
            if len(batch) == 1:
                batch[0].result.failure = Failure(batch[0].result.document_id, "score", str(error))
            else:  # halve until the sentence at fault stands alone
                self._score_batch(batch[: len(batch) // 2])
                self._score_batch(batch[len(batch) // 2 :])
            return
        for work, sentence_scores in zip(batch, scores, strict=True):
            work.result.triples += self._triples(work, sentence_scores)

    def _propose(self, source: Annotated, result: Result) -> Iterator[_Work]:
        for sentence in source.sentences:
            start, end = sentence.span
            kept, capped = propose(
                source.document.text, sentence, source.entities, self.schema.relations, self.schema.types
            )
            if capped:
                result.warnings.append(
                    f"the sentence at {start}–{end} has over {MOST_CANDIDATES:,} pairs for "
                    f"{', '.join(sorted(capped))}; only the nearest were scored"
                )
            if end - start > LONGEST_SENTENCE - 200:
                result.warnings.append(f"the text at {start}–{end} has no full stop and was cut")
            result.candidates.update(proposal.candidate.relation.name for proposal in kept)
            if kept:
                yield _Work(source, result, sentence.span, kept)

    def _triples(self, work: _Work, scores: Sequence[float]) -> list[Triple]:
        triples = []
        evidence = Evidence(work.proposals[0].candidate.pair.text, *work.sentence)
        for (candidate, subject, object_), log_odds in zip(work.proposals, scores, strict=True):
            relation, score = candidate.relation, round(probability(log_odds), 4)
            if score >= relation.threshold:
                ends = (
                    self._argument(work.source, subject, relation.subject_types),
                    self._argument(work.source, object_, relation.object_types),
                )
                triples.append(
                    Triple(work.result.document_id, relation.name, score, *ends, evidence, work.source.document.kept)
                )
        return sorted(triples, key=lambda t: (t.subject.start, t.subject.end, t.object.start, t.object.end, t.relation))

    def _argument(self, source: Annotated, mention: Mention, wanted: Sequence[str]) -> Argument:
        """A given mention keeps its type. A found one gets the schema's word for it."""
        name = mention.type
        if source.document.mentions is None:
            name = next((one for one in wanted if one in self.schema.types.types_of(name)), plain_label(name))
        return Argument(mention.span.of(source.document.text), *mention.span, name, source.entities[mention])


def checked_rows(documents: Input | Iterable[Input], keep: Sequence[str] = ()) -> Iterator[Document | Failure]:
    rows = [documents] if isinstance(documents, str | Mapping) or not isinstance(documents, Iterable) else documents
    return with_unique_ids(
        parse_row({"text": row} if isinstance(row, str) else row, str(number), keep) for number, row in enumerate(rows)
    )
