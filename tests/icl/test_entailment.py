import pytest
import torch
from support import relation

from icl import entailment
from icl.entailment import EntailmentJudge, EntailmentModel
from relatum.settings import Settings
from relatum_core.markup import parse_markup
from relatum_core.scorer import Candidate

SPOUSE = relation("spouse", "the two people are married", subject_types=("person",), object_types=("person",))


def load():
    return EntailmentModel(Settings().entailment_model, torch.device("cpu"), torch.float32)


@pytest.fixture(scope="module")
def holds():
    judge = EntailmentJudge(load())
    return lambda one, *sentences: [
        row[0] > 0 for row in judge.log_odds([[Candidate(parse_markup(s), one)] for s in sentences])
    ]


def test_it_reads_the_sentence_and_not_its_memory(holds):
    sentences = [
        f"<subject>Abraham</subject> {verb} <object>Sarah</object>." for verb in ("married", "rushed to the tent of")
    ]
    assert holds(SPOUSE, *sentences) == [True, False]


def test_examples_choose_the_reading_of_a_bare_name(holds):
    sentences = [
        "<subject>Ana</subject> was taught by <object>Li</object>.",
        "<subject>Ana</subject> taught <object>Li</object>.",
    ]
    has_teacher = relation("teacher", "", "<subject>Ivo</subject> is a pupil of <object>Jun</object>.")
    is_teacher = relation("teacher", "", "<object>Ivo</object> is a pupil of <subject>Jun</subject>.")
    assert (holds(has_teacher, *sentences), holds(is_teacher, *sentences)) == ([True, False], [False, True])


def test_a_long_sentence_is_read_around_its_mentions(holds):
    filler = "and the rain went on and on, " * 300
    assert holds(SPOUSE, f"{filler} when <subject>Ana</subject> married <object>Li</object>, {filler}") == [True]


def test_trimming_positions_changes_no_answer(monkeypatch):
    questions = [("Pia founded Orbix" + " and so on" * repeats, "Pia started Orbix.") for repeats in (0, 50, 100)]
    trimmed = load().log_odds(questions)
    monkeypatch.setattr(entailment, "trim_positions", lambda *_: None)
    assert trimmed == pytest.approx(load().log_odds(questions), abs=1e-3)
