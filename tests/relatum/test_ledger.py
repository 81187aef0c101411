"""The output folder's bookkeeping, on a local disk and on a local S3 server. Workers run in this process."""

import json
from itertools import count

import pyarrow.parquet
import pytest

from relatum.ledger import Ledger
from relatum.storage import Folder
from relatum.triples import Argument, Evidence, Result, Triple
from relatum_core.documents import Document, Failure
from relatum_core.entities import Entity
from relatum_core.errors import InputError

NUMBERS = count()
WORD = Argument("x", 0, 1, "t", Entity("e", "x"))


@pytest.fixture(params=["disk", "s3"])
def new_folder(request, tmp_path):
    if request.param == "disk":
        return lambda: Folder(str(tmp_path / f"out{next(NUMBERS)}"))
    return lambda: Folder(f"s3://a:b@bucket/out{next(NUMBERS)}?{request.getfixturevalue('s3')}")


def extract(folder, texts, schema="one"):
    """Each word of a text gives a triple. Returns the ids that were worked on."""
    ledger, worked = Ledger(folder, {"schema": schema}, ()), []
    ledger.require_same_run()
    documents = [Failure(key, "read", "bad") if text is None else Document(key, text) for key, text in texts.items()]
    parts, failures = ledger.plan(documents, lambda _: None)
    for part in parts:
        pending = ledger.pending(part)
        results = [
            Result(d.id, [Triple(d.id, word, 1.0, WORD, WORD, Evidence("x", 0, 1)) for word in d.text.split()])
            for d in pending
        ]
        ledger.commit(part, pending, results)
        worked += [document.id for document in pending]
    ledger.finish(failures, {})
    return worked


def rows(folder):
    table = pyarrow.parquet.read_table(folder.root, filesystem=folder.filesystem)
    return sorted(f"{row['document_id']}:{row['relation']}" for row in table.to_pylist())


def test_a_rerun_does_only_what_is_new_or_changed(new_folder):
    folder = new_folder()
    assert extract(folder, {"a": "p q", "b": "r", "c": "", "e": "t"}) == ["a", "b", "c", "e"]
    assert extract(folder, {"a": "p q", "b": "s", "c": "", "d": "u", "e": None}) == ["b", "d"]
    assert rows(folder) == ["a:p", "a:q", "b:s", "d:u"]
    assert json.loads(folder.read("_errors.jsonl"))["id"] == "e"
    assert extract(folder, {"d": "u"}) == []
    assert rows(folder) == ["a:p", "a:q", "b:s", "d:u"]
    assert "_errors.jsonl" not in folder.files()


def test_no_triples_is_an_empty_table(new_folder):
    extract(folder := new_folder(), {"a": ""})
    assert rows(folder) == []


def test_a_crash_at_any_write_is_mended_by_a_rerun(new_folder, monkeypatch):
    for allowed in count():
        extract(folder := new_folder(), {"a": "p", "b": "q"})
        changes = count()

        def fragile(action, changes=changes, allowed=allowed):
            def attempt(*arguments):
                if next(changes) >= allowed:
                    raise KeyboardInterrupt
                return action(*arguments)

            return attempt

        with monkeypatch.context() as patch:
            patch.setattr(folder, "write", fragile(folder.write))
            patch.setattr(folder, "delete", fragile(folder.delete))
            try:
                extract(folder, {"a": "p", "b": "r", "c": "s"})
                break
            except KeyboardInterrupt:
                assert not {"b:q", "b:r"} <= set(rows(folder))
        extract(folder, {"a": "p", "b": "r", "c": "s"})
        assert rows(folder) == ["a:p", "b:r", "c:s"]
    assert allowed > 8


def test_nothing_is_mixed(new_folder):
    extract(folder := new_folder(), {"a": "p"})
    with pytest.raises(InputError, match="another schema"):
        extract(folder, {"b": "q"}, schema="two")
    with folder.leased(), pytest.raises(InputError, match="still writing"), Folder(folder.place).leased():
        pass
    (other := new_folder()).write("notes.txt", b"mine")
    with pytest.raises(InputError, match="holds other files"):
        extract(other, {"a": "p"})
    assert rows(folder) == ["a:p"]


def test_a_run_that_finished_no_document_may_be_corrected(new_folder):
    Ledger(folder := new_folder(), {"schema": "mistaken"}, ()).plan([Document("a", "p")], lambda _: None)
    assert extract(folder, {"a": "p"}) == ["a"]
