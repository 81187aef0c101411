"""Sentence boundaries, by rule: they need no model, so given entities and raw text are cut alike."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise

import spacy
from spacy.pipeline import Sentencizer

from relatum_core.documents import Sentence
from relatum_core.spans import Mention, Span

LONGEST_SENTENCE = 10_000  # characters; text without any full stop is cut at a space

# A single line break may be a wrapped line. A blank line, a list item, a table row or a heading's end is a boundary.
_BREAK = r"(?:\r\n|\r(?!\n)|\n)"
_BLOCK_END = re.compile(
    rf"{_BREAK}(?=[ \t]*(?:[\r\n]|[-*•]\s|\d{{1,2}}[.)]\s|#{{1,6}}\s|\|))|^#{{1,6}} [^\r\n]*|[\f\u2029]", re.MULTILINE
)
_PIECE = re.compile(rf".{{1,{LONGEST_SENTENCE}}}(?:\s|\Z)|.{{{LONGEST_SENTENCE}}}", re.DOTALL)
_VERY_LONG_WORD = re.compile(r"\S{200,}")  # spaCy's tokenizer is quadratic in a word's punctuation
_OPENERS = "([“‘«$€£#@*_"


class SentenceSplitter:
    def __init__(self) -> None:
        self._blank = spacy.blank("en")
        self._sentencizer = Sentencizer()

    def split(self, text: str, mentions: Sequence[Mention] = ()) -> list[Sentence]:
        """Sentences without the white space around them. No mention is cut; `mentions` must be sorted."""
        starts = [mention.span.start for mention in mentions]
        cuts, reach, passed = [0], 0, 0
        for cut in self._cuts(text):
            while passed < len(mentions) and starts[passed] < cut:
                reach, passed = max(reach, mentions[passed].span.end), passed + 1
            if reach <= cut:
                cuts.append(cut)
        sentences = []
        for start, end in pairwise([*cuts, len(text)]):
            piece = text[start:end]
            if piece.strip():
                inside = mentions[bisect_left(starts, start) : bisect_left(starts, end)]
                spans = [Span(end - len(piece.lstrip()), start + len(piece.rstrip())), *(m.span for m in inside)]
                sentences.append(Sentence(Span(min(s.start for s in spans), max(s.end for s in spans)), inside))
        return sentences

    def _cuts(self, text: str) -> Iterator[int]:
        for start, end in pairwise([0, *(match.end() for match in _BLOCK_END.finditer(text)), len(text)]):
            block = without_very_long_words(text[start:end])
            for first, last in pairwise([0, *self._sentence_starts(block), len(block)]):
                yield from (start + piece.start() for piece in _PIECE.finditer(block, first, last))

    def _sentence_starts(self, block: str) -> list[int]:
        with self._blank.memory_zone():  # or the vocabulary grows with the corpus
            starts = [sentence.start_char for sentence in self._sentencizer(self._blank.tokenizer(block)).sents][1:]
        return [start for start in (_with_opener(block, start) for start in starts) if _may_begin(block, start)]


def without_very_long_words(text: str) -> str:
    """The same length, with encoded blobs and endless links made plain."""
    return _VERY_LONG_WORD.sub(lambda word: "x" * (len(word[0]) - 1) + word[0][-1], text)


def _with_opener(block: str, start: int) -> int:
    """The sentencizer leaves all punctuation to the sentence before, opening quotes and brackets too."""
    moved = start
    while moved > 0 and block[moved - 1] in _OPENERS + "\"'" and not block[start].isspace():
        moved -= 1
    return moved if block[moved - 1].isspace() else start


def _may_begin(block: str, start: int) -> bool:
    """Not after a name with a mark ("Yahoo! bought") or an abbreviation that the tokenizer lacks ("Pty. and")."""
    before, word = block[max(start - 12, 0) : start].split(), block[start : start + 40].split()
    return not (before and word and word[0].islower() and before[-1][0].isupper())
