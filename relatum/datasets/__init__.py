"""Readers of public labelled data, for training and evaluation."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from relatum.datasets.docred import parse_docred
from relatum.datasets.fewrel import parse_fewrel
from relatum.datasets.semeval import parse_semeval
from relatum.datasets.wikidata import Names
from relatum.files import open_text, read_json
from relatum_core.errors import InputError
from relatum_core.labelled import Dataset


def read_dataset(path: Path, names: Names) -> Dataset:
    """SemEval from a .txt file. From JSON, FewRel if it is an object and DocRED if it is a list."""
    if ".txt" in path.name.lower():
        with open_text(path) as file, expecting(path, "SemEval-2010"):
            return parse_semeval(file.read())
    content = read_json(path)
    with expecting(path, "FewRel or DocRED"):
        return parse_fewrel(content, names) if isinstance(content, dict) else parse_docred(content, names)


def read_names(path: Path | None, beside: Path) -> Names:
    """The given pid2name.json, or else the one in the same folder as the data, if there is one."""
    if path is None:
        path = beside.with_name("pid2name.json")
        if not path.exists():
            return {}
    content = read_json(path)
    with expecting(path, "pid2name ({id: [name, description]})"):
        return {key: (name.strip(), description.strip()) for key, (name, description) in content.items()}


@contextmanager
def expecting(path: Path, format_name: str) -> Iterator[None]:
    try:
        yield
    except (KeyError, IndexError, TypeError, ValueError, AttributeError) as error:
        problem = f"{error} is missing" if isinstance(error, KeyError) else error
        raise InputError(f"{path} is not in the {format_name} format: {problem}") from error
