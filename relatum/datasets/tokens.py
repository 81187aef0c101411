"""Tokenized sentences as text with character spans."""

from collections.abc import Sequence
from itertools import accumulate

from relatum_core.spans import Span


class TokenText:
    def __init__(self, tokens: Sequence[str]) -> None:
        self.text = " ".join(tokens)
        self._starts = [0, *accumulate(len(token) + 1 for token in tokens)]

    def span(self, start: int, end: int) -> Span:
        """The characters of tokens `start` up to, but without, `end`."""
        if not 0 <= start < end < len(self._starts):
            raise ValueError(f"tokens {start} to {end} lie outside a sentence of {len(self._starts) - 1}")
        return Span(self._starts[start], self._starts[end] - 1)
