"""What a judge or a strategy needs of a language model."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from relatum_core.errors import DocumentError


class Prompt(NamedTuple):
    """One user message. Many prompts share a prefix, which an engine may compute once."""

    prefix: str
    rest: str

    @property
    def text(self) -> str:
        return self.prefix + self.rest


class Sampling(NamedTuple):
    """Qwen3's settings, as in the paper. A temperature of 0 is greedy."""

    temperature: float = 0.6
    top_p: float = 0.95
    top_k: int = 20
    max_tokens: int = 1_000
    seed: int = 0


class Engine(Protocol):
    name: str

    def first_token_logits(self, prompts: Sequence[Prompt], words: Sequence[str]) -> list[list[float]]:
        """For each prompt, each word's logit as the reply's first token. Only their differences have meaning."""
        ...

    def generate(self, prompts: Sequence[Prompt], sampling: Sampling) -> list[str]: ...


class PromptTooLongError(DocumentError):
    """Prompts are never truncated: the query comes last and would be the first thing lost."""


def default_sampling(model: str) -> Sampling:
    """The paper decodes each family as its makers advise."""
    return Sampling(temperature=1.0, top_k=64) if "gemma" in model.lower() else Sampling()
