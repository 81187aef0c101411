import json
import random
import shutil
from functools import partial

import pytest
import torch
import transformers

from gradual.model import Gradual, label_instance, label_prompt
from gradual.objective import MetaTraining
from gradual.presets import choose_recipe
from gradual.scorer import GradualScorer
from relatum.datasets.fewrel import parse_fewrel
from relatum_core.episodes import Shape, answer_episodes, sample_episodes
from relatum_core.errors import InputError
from relatum_core.nn.checkpoints import trained_weights
from relatum_core.nn.training import BEST, fit
from relatum_core.relations import Relation

CPU = torch.device("cpu")


@pytest.fixture
def dataset(toy_fewrel):
    return parse_fewrel(json.loads(toy_fewrel.read_text()), {})


@pytest.fixture
def train(tiny_bert, dataset, tmp_path):
    """Returns the objective and each step's loss. The state of step N is kept in the folder `N`."""

    def run(preset="default", resume_from=None, kind=MetaTraining, **values):
        usual = {"base": tiny_bert, "steps": 4, "ways": 4, "batch": 1, "validation_episodes": 2, "precision": "float32"}
        recipe, losses = choose_recipe(preset, **usual | values), []

        def keep(progress, folder):
            shutil.copytree(folder, tmp_path / str(progress.step), dirs_exist_ok=True)

        make = partial(kind, recipe.model, recipe.episodes, [dataset], [dataset], {})
        return fit(make, recipe.loop, CPU, lambda progress: losses.append(progress.loss), keep, resume_from), losses

    return run


def test_label_texts():
    venue = Relation("location_of_the_event", "where an event takes place")
    assert label_instance(venue) == "location of the event: where an event takes place"
    assert label_prompt(venue) == "where an event takes place:"


@pytest.mark.parametrize(("rate", "low", "high"), [(0, 0, 0), (0.4, 130, 190), (1, 400, 400)])
def test_prompts_are_dropped_at_the_given_rate(train, dataset, rate, low, high):
    objective, rng = train(steps=1)[0], random.Random(0)
    assert low <= sum(objective.draw([dataset], rng, rate).prompts.count("") for _ in range(100)) <= high


def test_training_learns_and_its_checkpoint_loads(train, dataset, tmp_path):
    train(steps=120, warmup_steps=5, learning_rate=1e-2, validate_every=120)
    scorer = GradualScorer(Gradual.load(tmp_path / "120" / BEST), CPU, torch.float32)
    episodes = list(sample_episodes(dataset, Shape(5, 1), 100, seed=0))
    assert sum(p.way == e.answer for p, e in zip(answer_episodes(scorer, episodes, False), episodes, strict=True)) >= 80


@pytest.mark.parametrize("variant", ["gradual", "gradual_base", "dual", "dual_base"])
def test_the_papers_variants_train_every_weight(train, tiny_bert, variant):
    objective, losses = train("paper", variant=variant, precision="bfloat16")
    before = transformers.AutoModel.from_pretrained(tiny_bert).encoder.layer[0].output.dense.weight
    assert not torch.equal(objective.model.encoder.backbone.encoder.layer[0].output.dense.weight, before)
    assert (objective.model.log_scale.item(), len(losses)) == (0, 4)


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_resumed_run_equals_an_undisturbed_one(train, tmp_path, preset):
    whole, losses = train(preset, validate_every=2)
    resumed, later_losses = train(preset, tmp_path / "2", validate_every=2)
    assert later_losses == losses[2:]
    torch.testing.assert_close(trained_weights(resumed), trained_weights(whole), atol=0, rtol=0)


def test_the_best_checkpoint_is_kept_not_the_last(train, tmp_path):
    figures = iter([10.0, 30.0, 20.0])
    train(steps=3, validate_every=1, kind=type("Scripted", (MetaTraining,), {"validate": lambda _: next(figures)}))
    assert json.loads((tmp_path / "3/best/model.json").read_text())["training"]["best"] == {"step": 2, "validation": 30}
    assert (tmp_path / "3/best/weights.safetensors").read_bytes() == (tmp_path / "2/latest.safetensors").read_bytes()


def test_checkpoints_refuse_a_later_format_and_other_base_weights(train, tiny_bert, tmp_path):
    base = shutil.copytree(tiny_bert, tmp_path / "base")
    train(base=str(base))
    transformers.AutoModel.from_config(transformers.AutoConfig.from_pretrained(base)).save_pretrained(base)
    with pytest.raises(InputError, match="other base weights"):
        Gradual.load(tmp_path / "4" / BEST)
    (tmp_path / "4/best/model.json").write_text('{"format_version": 99, "kind": "gradual"}')
    with pytest.raises(InputError, match="format 99"):
        Gradual.load(tmp_path / "4" / BEST)


def test_each_distinct_sentence_is_encoded_once(train, dataset, monkeypatch):
    model, encoded = train(steps=1)[0].model, []
    encode = model.encoder.encode_pairs

    def counting(pairs, prompts=None):
        encoded.extend((pair, prompts is None) for pair in pairs)
        return encode(pairs, prompts)

    monkeypatch.setattr(model.encoder, "encode_pairs", counting)
    scorer = GradualScorer(model, CPU, torch.float32)
    for seed in range(3):
        answer_episodes(scorer, list(sample_episodes(dataset, Shape(5, 5), 100, seed)), allow_none=False)
    assert len(encoded) == len(set(encoded)) <= 2 * 12 * 12
