"""From prompts to token ids, the same for every engine that runs in this process."""

from collections.abc import Sequence

from transformers import AutoConfig, AutoTokenizer

from icl.engines.base import Prompt, PromptTooLongError
from relatum_core.errors import InputError
from relatum_core.nn.pretrained import from_pretrained


class ChatEncoder:
    def __init__(self, model: str, max_length: int) -> None:
        self.tokenizer = from_pretrained(AutoTokenizer, model)
        if not self.tokenizer.chat_template:
            raise InputError(f"{model} has no chat template; give --llm an instruction-tuned model")
        config = from_pretrained(AutoConfig, model).get_text_config()
        self.max_length = min(max_length, getattr(config, "max_position_embeddings", max_length))
        self._model = model

    def encode(self, prompts: Sequence[Prompt]) -> list[list[int]]:
        """Each as one user message, with thinking off."""
        if not prompts:
            return []
        chats = [[{"role": "user", "content": prompt.text}] for prompt in prompts]
        texts = self.tokenizer.apply_chat_template(
            chats, tokenize=False, add_generation_prompt=True, enable_thinking=False
        )
        rows: list[list[int]] = self.tokenizer(texts, add_special_tokens=False, verbose=False)["input_ids"]
        if (longest := max(map(len, rows))) >= self.max_length:
            raise PromptTooLongError(
                f"a prompt of {longest:,} tokens is too long for the limit of {self.max_length:,}; "
                "use fewer examples or a shorter sentence, or raise llm_max_length"
            )
        return rows

    def token_ids(self, words: Sequence[str]) -> list[int]:
        ids = self.tokenizer(list(words), add_special_tokens=False)["input_ids"]
        if any(len(tokens) != 1 for tokens in ids):
            raise InputError(
                f"{self._model} does not have each of {', '.join(words)} as one token; choose another --llm"
            )
        return [tokens[0] for tokens in ids]
