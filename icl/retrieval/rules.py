"""Rules (Vacareanu et al., 2024): the shortest dependency path from the earlier mention to the later one."""

from collections import defaultdict, deque
from collections.abc import Iterable, Sequence

from icl.retrieval.dependencies import Token, enhanced_edges


class PathFinder:
    def __init__(self, tokens: Sequence[Token]) -> None:
        self._words = [token.word for token in tokens]
        self._steps: dict[int, list[tuple[int, str]]] = defaultdict(list)
        for head, dependent, label in enhanced_edges(tokens):
            self._steps[head].append((dependent, f">{label}"))
            self._steps[dependent].append((head, f"<{label}"))

    def paths_from(self, mention: Iterable[int], longest: int | None = None) -> dict[int, list[str]]:
        """For each token within reach, the steps and inner words that lead to it, nearest token first."""
        paths: dict[int, list[str]] = {token: [] for token in mention}
        pending = deque(paths)
        while pending:
            token = pending.popleft()
            so_far = [*paths[token], self._words[token]] if paths[token] else []
            if longest is not None and len(so_far) >= 2 * longest:
                break
            for neighbour, step in self._steps[token]:
                if neighbour not in paths:
                    paths[neighbour] = [*so_far, step]
                    pending.append(neighbour)
        return paths


def path_to(paths: dict[int, list[str]], mention: Iterable[int]) -> str | None:
    """`>label` goes from a head to its dependent, `<label` the other way."""
    found = [paths[token] for token in mention if paths.get(token)]
    shortest: list[str] = min(found, key=len, default=[])
    return " ".join(shortest) or None


def rule_text(first_type: str, path: str, second_type: str) -> str:
    return f"[entity={first_type.upper()}]+ {path} [entity={second_type.upper()}]+"
