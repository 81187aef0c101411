from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from relatum_core.sentences import LONGEST_SENTENCE, SentenceSplitter
from relatum_core.spans import Mention, Span

SPLITTER = SentenceSplitter()


def sentences(text, mentions=()):
    return [sentence.span.of(text) for sentence in SPLITTER.split(text, mentions)]


@pytest.mark.parametrize(
    "expected",
    [
        ["Dr. Lund joined Orbix Inc. in May.", "She left."],
        ["He left.", '"Orbix is mine," said Pia.'],
        ["Yahoo! bought Tumblr.", "It grew."],
        ["Pia Lund founded\r\nOrbix in 2004.", "It grew."],
    ],
)
def test_boundaries(expected):
    assert sentences(" ".join(expected)) == expected


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_blank_lines_lists_and_headings_end_a_sentence(line_end):
    text = "# Orbix\nPia Lund\n\nMax Lund\n- Velto\n- Kiro".replace("\n", line_end)
    assert sentences(text) == ["# Orbix", "Pia Lund", "Max Lund", "- Velto", "- Kiro"]


def test_a_given_mention_is_never_cut():
    text = "They signed Panic! At The Disco. It sold."
    assert sentences(text, [Mention(Span(12, 31), "band")]) == ["They signed Panic! At The Disco.", "It sold."]


@pytest.mark.parametrize("text", ["word " * 6_000, "(" * 30_000])
def test_text_without_an_end_is_cut_to_the_limit(text):
    pieces = sentences(text)
    assert max(map(len, pieces)) <= LONGEST_SENTENCE
    assert "".join("".join(pieces).split()) == "".join(text.split())


@given(st.text('ab. A\n\r"!🎉#', max_size=40), st.lists(st.tuples(st.integers(0, 39), st.integers(1, 9)), max_size=4))
def test_sentences_cover_all_text_and_hold_every_mention(text, places):
    spans = {Span(start, start + length) for start, length in places if start + length <= len(text)}
    mentions = [Mention(span, "x") for span in sorted(spans) if span.of(text).strip()]
    found = SPLITTER.split(text, mentions)
    assert "".join("".join(one.span.of(text) for one in found).split()) == "".join(text.split())
    assert [mention for one in found for mention in one.mentions] == mentions
    assert all(one.span.start <= m.span.start and m.span.end <= one.span.end for one in found for m in one.mentions)
    assert all(one.span.end <= other.span.start for one, other in pairwise(found))
