import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from relatum_core.markup import parse_markup, write_markup
from relatum_core.spans import Pair, Span

PIECES = st.sampled_from(["<", "&", "&lt;", "&amp;", "<subject>", "</object>", "é", "🎉", " ", "a", "lt;", "\n"])


def test_tags_become_offsets():
    pair = parse_markup("<object>Kiro</object> was set up by < Subject > Abel </SUBJECT>.")
    assert (pair.subject_text, pair.object_text, pair.text) == ("Abel", "Kiro", "Kiro was set up by  Abel .")


def test_escape_writes_a_literal_bracket_and_a_lone_ampersand_stays():
    assert parse_markup("<subject>AT&T</subject> &lt;object> <object>b</object>").text == "AT&T <object> b"


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("<subject>a</subject> b", "<object> is missing"),
        ("<subject>a <object>b</object>", "</subject> is missing"),
        ("<subject>a</subject> <subject>b</subject> <object>c</object>", "<subject> appears twice"),
        ("<subject> </subject> <object>c</object>", "no text between"),
        ("</subject>a<subject> <object>c</object>", "no text between"),
    ],
)
def test_bad_markup_is_named(text, problem):
    with pytest.raises(ValueError, match=problem):
        parse_markup(text)


@given(st.lists(PIECES, min_size=1, max_size=10).map("".join), st.data())
def test_any_pair_survives_writing_and_parsing(text, data):
    spans = [Span(*sorted(data.draw(st.tuples(*[st.integers(0, len(text))] * 2)))) for _ in range(2)]
    assume(all(span.of(text) and span.of(text) == span.of(text).strip() for span in spans))
    assert parse_markup(write_markup(Pair(text, *spans))) == Pair(text, *spans)
