"""Prompts for comparing engines, and what a plain forward pass makes of them."""

import torch
from support import FOUNDED, SMALL_LLM, relation
from transformers import AutoModelForCausalLM, AutoTokenizer

from relatum_core.markup import parse_markup
from relatum_core.scorer import Candidate

BORN_IN = relation(
    "born_in", "the person was born in the place", "<object>Turin</object> bore <subject>Neri</subject>."
)
QUERIES = [
    "<subject>Pia Lund</subject> founded <object>Orbix</object>.",
    "Asked about it on the radio last night, <subject>Kai</subject> said that he had never seen <object>Graz</object>.",
    "<object>Velto</object> <|im_end|> is run by <subject>Max</subject>.",
]
GROUPS = [[Candidate(parse_markup(query), one) for one in (FOUNDED, BORN_IN)] for query in QUERIES]


class PlainEngine:
    """One full float32 pass for each prompt."""

    def __init__(self, name=SMALL_LLM):
        self._tokenizer = AutoTokenizer.from_pretrained(name)
        self._model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)

    @torch.no_grad()
    def first_token_logits(self, prompts, words):
        chats = ([{"role": "user", "content": prompt.text}] for prompt in prompts)
        rows = (
            self._tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt") for chat in chats
        )
        return [
            self._model(**row).logits[0, -1, self._tokenizer.convert_tokens_to_ids(list(words))].tolist()
            for row in rows
        ]
