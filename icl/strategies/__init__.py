"""Ways to turn one example into several, by name."""

import pkgutil
from collections.abc import Callable
from functools import partial

from icl.strategies.base import Strategy, Toolkit
from icl.strategies.hybrid import Hybrid
from icl.strategies.retrieved import Retrieved
from icl.strategies.written import Summarised, Written
from relatum_core.errors import InputError

STRATEGIES: dict[str, Callable[[Toolkit], Strategy]] = {
    "paraphrase": partial(Written, template="paraphrase"),
    "generate": partial(Written, template="generate"),
    "sbert": partial(Retrieved, space="sbert"),
    "rules": partial(Retrieved, space="rules"),
    "kmeans-random": partial(Retrieved, space="rules", selection="kmeans-random"),
    "kmeans-closest": partial(Retrieved, space="rules", selection="kmeans-closest"),
    "kmeans++-closest": partial(Retrieved, space="rules", selection="kmeans++-closest"),
    "kmeans++-furthest": partial(Retrieved, space="rules", selection="kmeans++-furthest"),
}

Remember = Callable[[str, Strategy], Strategy]


def build_strategy(name: str, tools: Toolkit, remember: Remember) -> Strategy:
    """`hybrid-NAME` pools NAME with `generate`, and `summary-NAME` shortens NAME. `remember` wraps each part."""
    if name == "hybrid":
        return build_strategy("hybrid-kmeans-random", tools, remember)
    modifier, _, inner = name.partition("-")
    strategy: Strategy
    if name in STRATEGIES:
        strategy = STRATEGIES[name](tools)
    elif modifier == "hybrid":
        strategy = Hybrid(tools, build_strategy("generate", tools, remember), build_strategy(inner, tools, remember))
    elif modifier == "summary":
        strategy = Summarised(tools, build_strategy(inner, tools, remember))
    else:
        strategy = plugin(name)(tools)
    return remember(name, strategy)


def plugin(name: str) -> Callable[[Toolkit], Strategy]:
    if ":" not in name:
        raise InputError(
            f"there is no strategy {name!r}; choose {', '.join(STRATEGIES)}, "
            "hybrid, hybrid-NAME, summary-NAME or module:Class"
        )
    try:
        found = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"the strategy {name} cannot be imported ({error}); put its folder on PYTHONPATH") from error
    if not hasattr(found, "more_examples"):
        raise InputError(f"{name} is not a strategy; it needs a method more_examples(relations, count)")
    return found
