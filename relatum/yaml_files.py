"""YAML that people type: strict about repeated keys, and plain about values."""

from pathlib import Path
from typing import Any

import yaml

from relatum.files import open_text
from relatum_core.errors import InputError

MOST_CHARACTERS = 5_000_000
MOST_VALUES = 200_000  # with aliases expanded


class _Loader(yaml.SafeLoader):
    """Leaves every scalar but null a string, so that `no`, `3.10` and `2004` stay as typed. Pydantic converts them."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }


def read_yaml(place: str | Path) -> Any:
    with open_text(place) as file:
        text = file.read(MOST_CHARACTERS + 1)
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"{place} is longer than {MOST_CHARACTERS:,} characters; split it")
    try:
        loader = _Loader(text)
        root = loader.get_single_node()
        if root is None:
            return None
        _check(root, place)
        return loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(
            f"{place}{line}: {error.problem}; indent with spaces, and put text that has a colon in quotes"
        ) from error
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"{place} is not valid YAML: {str(error).splitlines()[0]}") from error


def _check(root: yaml.Node, place: str | Path) -> None:
    pending = [root]
    for _ in range(MOST_VALUES):
        if not pending:
            return
        node = pending.pop()
        if isinstance(node, yaml.SequenceNode):
            pending += node.value
        elif isinstance(node, yaml.MappingNode):
            seen = set()
            for key, value in node.value:
                if isinstance(key, yaml.ScalarNode):
                    if key.value in seen:
                        raise InputError(
                            f"{place}, line {key.start_mark.line + 1}: {key.value!r} appears twice; keep one"
                        )
                    seen.add(key.value)
                pending += (key, value)
        if len(pending) > MOST_VALUES:
            break
    raise InputError(f"{place} holds more than {MOST_VALUES:,} values once its aliases are expanded; split it")
