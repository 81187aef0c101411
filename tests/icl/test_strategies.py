import numpy
import pytest
from support import FOUNDED, ScriptedEngine

from icl.prompts import Prompts
from icl.strategies import build_strategy
from icl.strategies.base import Toolkit
from icl.strategies.cache import Cached
from icl.strategies.diversity import diversity, source_shares
from relatum_core.errors import InputError
from relatum_core.markup import parse_markup, write_markup
from relatum_core.relations import Example


def sentence(subject, verb="began", object_="Kiro"):
    return f"<subject>{subject}</subject> {verb} <object>{object_}</object>."


class TwoSentences:
    def retrieve(self, relations, count, space, selection, seed):
        return [[(parse_markup(sentence(name, "built")), f"doc-{name}") for name in ("Ra", "Rb")] for _ in relations]


def examples(name, reply, count=2):
    tools = Toolkit(lambda: ScriptedEngine(reply=reply), TwoSentences, Prompts(), seed=0, max_tokens=99)
    (found,) = build_strategy(name, tools, lambda _, strategy: strategy).more_examples([FOUNDED], count)
    return found, tools


def test_malformed_lines_are_dropped_counted_and_asked_for_again():
    first = [
        "Here you are:",
        f"01: {sentence('Ada')}",
        "2. <subject>Bob</subject> began it.",
        f"3) {sentence('Ada')}",
        f"4. {sentence('Cem')} <|im_end|>",
        write_markup(FOUNDED.examples[0].pair),
    ]
    replies = iter(["\n".join(first), f"- {sentence('Dana')}\n- {sentence('Eli')}"])
    found, tools = examples("generate", lambda _: next(replies))
    assert found == [Example(parse_markup(sentence(name)), "generate") for name in ("Ada", "Dana")]
    assert +tools.counts == {"malformed lines dropped": 3, "repeated lines dropped": 2, "asked again": 1}
    assert len({sampling.seed for sampling in tools.engine.samplings}) == 2


def test_a_model_that_never_complies_adds_nothing():
    found, tools = examples("generate", lambda _: "No.")
    assert (found, len(tools.engine.asked)) == ([], 3)


def test_a_paraphrase_keeps_its_entities_in_their_roles():
    lines = [
        sentence("Tessel", "began", "Lena Marsh"),
        sentence("Ada", "began", "Tessel"),
        sentence("Marsh", "began", "Tessel"),
    ]
    found, _ = examples("paraphrase", lambda _: "\n".join(lines))
    assert [one.pair.text for one in found] == ["Marsh began Tessel."]


@pytest.mark.parametrize(
    ("choice", "numbers", "repaired"), [("[4, 2]", [4, 2], 0), ("[3, 3, 9]", [3, 1], 1), ("Both!", [1, 2], 1)]
)
def test_hybrid_selection(choice, numbers, repaired):
    found, tools = examples(
        "hybrid", lambda prompt: choice if "Choose" in prompt else f"{sentence('Ga')}\n{sentence('Gb')}"
    )
    pool = [line.partition(": ")[2] for line in tools.engine.asked[-1].splitlines() if line.startswith("Example")]
    assert sorted(parse_markup(text).subject_text for text in pool) == ["Ga", "Gb", "Ra", "Rb"]
    assert [write_markup(one.pair) for one in found] == [pool[number - 1] for number in numbers]
    assert (tools.counts["malformed selections repaired"], tools.engine.samplings[-1].temperature) == (repaired, 0)


def test_a_bad_summary_leaves_its_example_whole():
    found, tools = examples(
        "summary-rules", lambda prompt: sentence("Ra", "made") if ">Ra<" in prompt else "Rb made it."
    )
    assert [(one.pair.text, one.source) for one in found] == [
        ("Ra made Kiro.", "rules: doc-Ra, summarised"),
        ("Rb built Kiro.", "rules: doc-Rb"),
    ]
    assert tools.counts["malformed summaries dropped"] == 1


@pytest.mark.parametrize(
    ("name", "message"), [("rule", "no strategy"), ("nowhere:X", "PYTHONPATH"), ("os:getcwd", "more_examples")]
)
def test_unknown_strategies(name, message):
    with pytest.raises(InputError, match=message):
        examples(name, str)


def test_the_cache_is_by_support_count_and_context(tmp_path):
    calls = []

    class Counting:
        def more_examples(self, relations, count):
            calls.extend(relations)
            return [[Example(parse_markup(sentence("a &lt; b")), "mine")] for _ in relations]

    def ask(relations, count=1, context="a"):
        return Cached(Counting(), tmp_path / "cache.sqlite", context).more_examples(relations, count)

    assert ask([FOUNDED, FOUNDED]) == ask([FOUNDED]) * 2 == [[Example(parse_markup(sentence("a &lt; b")), "mine")]] * 2
    assert len(calls) == 1
    ask([FOUNDED], count=2), ask([FOUNDED], context="b"), ask([FOUNDED._replace(examples=FOUNDED.examples * 2)])
    assert len(calls) == 4


def test_shares_and_diversity():
    gold, first, second = (
        Example(parse_markup(sentence(name)), source)
        for name, source in [("A", "user"), ("B", "generate"), ("C", "rules: d")]
    )
    additions = [(gold, [first, second]), (gold, [first])]
    assert source_shares(additions) == {"generate": 1, "rules": 0.5}
    figures = diversity(additions, lambda texts: numpy.array([[1, 0] if text[0] in "AB" else [0, 1] for text in texts]))
    expected = {"overlap_with_gold": 50, "cosine_with_gold": 2 / 3, "overlap_with_added": 50, "cosine_with_added": 0}
    assert figures == pytest.approx(expected)
