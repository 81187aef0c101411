"""Two ways to tell an encoder which mentions are meant.

inline: `[E1] Pia [/E1] founded [E2] Orbix [/E2]`, as in the paper. Each pair needs a row of its own.
packed: the sentence stands once, and an [E1] and an [E2] for each pair follow it. A marker takes the position of its
mention and sees the sentence and its partner. Nothing else sees it, so pairs cannot affect each other.

Markers are vectors, not vocabulary, so no text can imitate one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from relatum_core.nn.truncation import kept_tokens, token_span, within
from relatum_core.spans import Pair, Span

SUBJECT, SUBJECT_END, OBJECT, OBJECT_END = -1, -2, -3, -4  # stand in a row's ids
_PAIRS_IN_A_ROW = 48  # attention is quadratic in a row's length


class Readout(NamedTuple):
    """Where the states of pair number `pair` stand in a row."""

    pair: int
    subject: int
    object: int


@dataclass
class Row:
    ids: list[int]
    readouts: list[Readout] = field(default_factory=list)
    mentions: list[Span] = field(default_factory=list)  # packed rows: the tokens that each trailing marker stands for


class _Window(NamedTuple):
    """A tokenized sentence behind its prompt, cut to length, and the token spans of the pairs that it serves."""

    ids: list[int]
    pairs: list[tuple[int, Span, Span]]


class RowBuilder:
    def __init__(self, tokenizer: Any, max_length: int) -> None:
        self._tokenizer = tokenizer
        self._max_length = max_length
        probe = tokenizer("a", return_special_tokens_mask=True)
        content = probe["special_tokens_mask"].index(0)
        self._opening = probe["input_ids"][:content]
        self._closing = probe["input_ids"][content + probe["special_tokens_mask"].count(0) :]
        self._room = max_length - len(self._opening) - len(self._closing)

    def plain(self, texts: Sequence[str]) -> list[Row]:
        return [Row([*self._opening, *ids[: self._room], *self._closing]) for ids, _ in self._tokenize(texts)]

    def inline(self, pairs: Sequence[Pair], prompts: Sequence[str]) -> list[Row]:
        rows = []
        for window in self._windows(pairs, prompts, self._room - 4):
            for number, subject, object_ in window.pairs:
                ids = list(window.ids)
                # Inserted from the right. At one place a closing marker ends up before an opening one.
                places = [(subject.start, 1, SUBJECT), (subject.end, 0, SUBJECT_END)]
                places += [(object_.start, 1, OBJECT), (object_.end, 0, OBJECT_END)]
                for at, _, marker in sorted(places, reverse=True):
                    ids.insert(at, marker)
                rows.append(Row(ids, [Readout(number, ids.index(SUBJECT), ids.index(OBJECT))]))
        return rows

    def packed(self, pairs: Sequence[Pair], prompts: Sequence[str]) -> list[Row]:
        rows = []
        for window in self._windows(pairs, prompts, self._room):
            window.pairs.sort(key=lambda pair: pair[1:])  # the order of asking must not change the rounding
            for at in range(0, len(window.pairs), _PAIRS_IN_A_ROW):
                row = Row(list(window.ids))
                for number, subject, object_ in window.pairs[at : at + _PAIRS_IN_A_ROW]:
                    row.readouts.append(Readout(number, len(row.ids), len(row.ids) + 1))
                    row.ids += [SUBJECT, OBJECT]
                    row.mentions += [subject, object_]
                rows.append(row)
        return rows

    def _windows(self, pairs: Sequence[Pair], prompts: Sequence[str], room: int) -> list[_Window]:
        texts = list({*prompts, *(pair.text for pair in pairs)})
        tokens = dict(zip(texts, self._tokenize(texts), strict=True))
        windows: dict[tuple[str, str, Sequence[int]], _Window] = {}
        for number, (pair, prompt) in enumerate(zip(pairs, prompts, strict=True)):
            prompt_ids = tokens[prompt][0][: room // 2]
            ids, offsets = tokens[pair.text]
            if not ids:
                ids, offsets = [self._tokenizer.unk_token_id], [(0, len(pair.text))]
            subject, object_ = token_span(offsets, pair.subject), token_span(offsets, pair.object)
            kept = kept_tokens(len(ids), subject, object_, room - len(prompt_ids))
            key = (prompt, pair.text, kept)
            if key not in windows:
                windows[key] = _Window([*self._opening, *prompt_ids, *(ids[i] for i in kept), *self._closing], [])
            shift = len(self._opening) + len(prompt_ids)
            windows[key].pairs.append(
                (number, within(kept, subject).shifted(shift), within(kept, object_).shifted(shift))
            )
        return list(windows.values())

    def _tokenize(self, texts: Sequence[str]) -> list[tuple[list[int], list[tuple[int, int]]]]:
        encoded = self._tokenizer(
            list(texts), add_special_tokens=False, return_offsets_mapping=True, split_special_tokens=True, verbose=False
        )
        return list(zip(encoded["input_ids"], encoded["offset_mapping"], strict=True))
