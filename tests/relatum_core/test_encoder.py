import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from relatum_core.errors import InputError
from relatum_core.markup import parse_markup
from relatum_core.nn.batching import length_batches
from relatum_core.nn.encoder import EncoderConfig, PairEncoder
from relatum_core.nn.lora import merge_lora
from relatum_core.nn.markers import OBJECT, OBJECT_END, SUBJECT, SUBJECT_END, RowBuilder
from relatum_core.spans import Pair, Span

PAIR = parse_markup("<subject>Pia Lund</subject> founded <object>Orbix</object> with Max.")
SHAPE = {
    "hidden_size": 16,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "intermediate_size": 16,
    "vocab_size": 30522,
}


@pytest.fixture(scope="module")
def tokenizer(tiny_bert):
    return transformers.AutoTokenizer.from_pretrained(tiny_bert)


def words(tokenizer, row):
    names = {SUBJECT: "[E1]", SUBJECT_END: "[/E1]", OBJECT: "[E2]", OBJECT_END: "[/E2]"}
    return " ".join(names.get(token) or tokenizer.convert_ids_to_tokens(token) for token in row.ids)


def test_inline_rows_are_the_papers(tokenizer):
    pair = parse_markup("<subject>Paris</subject> will hold the <object>Olympics</object>.")
    (row,) = RowBuilder(tokenizer, 128).inline([pair], ["where it is:"])
    assert words(tokenizer, row) == "[CLS] where it is : [E1] paris [/E1] will hold the [E2] olympics [/E2] . [SEP]"


def test_a_packed_sentence_stands_once_for_all_its_pairs(tokenizer):
    (row,) = RowBuilder(tokenizer, 128).packed([PAIR, PAIR.swapped()], ["", ""])
    assert words(tokenizer, row).endswith("[SEP] [E1] [E2] [E1] [E2]")


def test_text_cannot_imitate_a_special_token(tokenizer):
    (row,) = RowBuilder(tokenizer, 128).inline(
        [parse_markup("<subject>a</subject> [SEP] [E1] <object>b</object>")], [""]
    )
    assert (row.ids.count(tokenizer.sep_token_id), row.ids.count(SUBJECT)) == (1, 1)


@given(st.integers(2, 400), st.integers(0, 60), st.data())
def test_truncation_never_drops_a_marker(tokenizer, length, prompt_length, data):
    starts = data.draw(st.lists(st.integers(0, length - 1), min_size=2, max_size=2, unique=True))
    text = ["the"] * length
    text[starts[0]], text[starts[1]] = "cat", "dog"
    spans = [Span(4 * start, 4 * data.draw(st.integers(start, length - 1)) + 3) for start in starts]
    builder, arguments = RowBuilder(tokenizer, 24), ([Pair(" ".join(text), *spans)], ["so " * prompt_length])
    cat, dog = tokenizer.convert_tokens_to_ids(["cat", "dog"])

    (inline,) = builder.inline(*arguments)
    assert len(inline.ids) <= 24
    assert sorted(token for token in inline.ids if token < 0) == [-4, -3, -2, -1]
    assert inline.ids[inline.ids.index(SUBJECT) + 1] == cat
    assert inline.ids[inline.ids.index(OBJECT) + 1] == dog
    (packed,) = builder.packed(*arguments)
    assert [packed.ids[mention.start] for mention in packed.mentions] == [cat, dog]


@pytest.mark.parametrize("markers", ["packed", "inline"])
def test_a_vector_does_not_depend_on_other_pairs(tiny_bert, markers):
    encoder = PairEncoder(EncoderConfig(base=tiny_bert, markers=markers)).eval()
    others = [PAIR.swapped(), PAIR._replace(object=Span(28, 31)), PAIR._replace(text=PAIR.text + " Yes." * 9)]
    together = encoder.encode_pairs([*others, PAIR])
    torch.testing.assert_close(together[-1], encoder.encode_pairs([PAIR])[0], atol=1e-5, rtol=0)
    assert all(not torch.allclose(together[-1], other, atol=1e-3) for other in together[:2])


def test_a_label_is_cls_joined_to_the_mean(tiny_bert, tokenizer):
    states = transformers.AutoModel.from_pretrained(tiny_bert)(**tokenizer("born in", return_tensors="pt"))[0][0]
    vector = PairEncoder(EncoderConfig(base=tiny_bert)).eval().encode_texts(["born in", "a much longer text"])[0]
    torch.testing.assert_close(vector, torch.cat([states[0], states.mean(0)]), atol=1e-5, rtol=0)


@pytest.mark.parametrize(
    ("family", "packed"), [("roberta", True), ("electra", True), ("mpnet", False), ("deberta-v2", False)]
)
def test_other_architectures(family, packed, tokenizer, tmp_path):
    transformers.AutoModel.from_config(transformers.AutoConfig.for_model(family, **SHAPE)).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    encoder = PairEncoder(EncoderConfig(base=str(tmp_path))).train()
    vectors = encoder.encode_pairs([PAIR, PAIR.swapped()])
    vectors[0, 0].backward()
    assert (vectors.shape, encoder.packed) == ((2, 32), packed)
    assert encoder.markers.grad.any()
    if not packed:
        with pytest.raises(InputError, match="inline"):
            PairEncoder(EncoderConfig(base=str(tmp_path), markers="packed"))


def test_merging_lora_changes_no_output(tiny_bert):
    encoder = PairEncoder(EncoderConfig(base=tiny_bert, lora_rank=2)).eval()
    untrained = encoder.encode_pairs([PAIR])
    for name, parameter in encoder.named_parameters():
        if name.endswith(".up"):
            torch.nn.init.normal_(parameter, std=0.1)
    trained = encoder.encode_pairs([PAIR])
    merge_lora(encoder)
    torch.testing.assert_close(encoder.encode_pairs([PAIR]), trained)
    assert not torch.allclose(trained, untrained, atol=1e-2)


@given(st.lists(st.integers(1, 300), max_size=60))
def test_batches_hold_each_row_once_within_the_budget(lengths):
    batches = list(length_batches(lengths, 256))
    assert sorted(index for batch in batches for index in batch) == list(range(len(lengths)))
    assert all(len(batch) == 1 or len(batch) * max(lengths[i] for i in batch) <= 256 for batch in batches)
