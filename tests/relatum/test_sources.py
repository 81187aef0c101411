import csv
import gzip
import io
import json
import sys

import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import write_lines

from relatum.settings import Settings
from relatum.sources import list_sources, read_documents
from relatum_core.documents import Document, Failure
from relatum_core.errors import InputError
from relatum_core.spans import Mention, Span

EXPECTED = [Document("7", "Zoë, of Orbix"), Document("8", "Two")]


def read(*places, **settings):
    return list(read_documents(list_sources(list(map(str, places))), Settings(**settings)))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", '{"id": 7, "text": "Zoë, of Orbix"}\n\n{"id": 8.0, "Text": "Two", "entities": null}'),
        ("a.csv", 'id,text\n7,"Zoë, of Orbix"\n8,Two\n'),
        ("a.CSV", "\ufeffID; Text ;url\r\n7;Zoë, of Orbix;x\r\n;;\r\n8;Two;y\r\n"),
        ("a.csv", 'News export\n\nid, text\n7, "Zoë, of Orbix"\n8, Two\n'),
        ("a.tsv", "text\tid\nZoë, of Orbix\t7\nTwo\t8"),
    ],
)
@pytest.mark.parametrize("zipped", [False, True])
def test_formats(tmp_path, name, content, zipped):
    (path := tmp_path / (name + ".gz" * zipped)).write_bytes(
        gzip.compress(content.encode()) if zipped else content.encode()
    )
    assert read(path) == read(path.as_uri()) == EXPECTED


def test_parquet_with_entities(tmp_path):
    rows = [{"body": "Pia", "entities": [{"start": 0, "end": 3, "type": "person"}]}, {"body": "x", "entities": []}]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / "a.parquet")
    assert read("a.parquet", text_column="body") == [
        Document("a.parquet:1", "Pia", [Mention(Span(0, 3), "person")]),
        Document("a.parquet:2", "x", []),
    ]


def test_text_keeps_its_line_ends_and_loses_its_byte_order_mark(tmp_path):
    (tmp_path / "a.txt").write_bytes("\ufeffa\r\nb\rc\n".encode())
    assert read("a.txt") == [Document("a.txt", "a\r\nb\rc\n")]


@given(st.lists(st.text('a ,;"\r\n\t🎉').filter(str.strip), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_any_text_survives_a_table(tmp_path_factory, texts, delimiter):
    with (path := tmp_path_factory.mktemp("table") / "a.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter).writerows([("id", "text"), *enumerate(texts)])
    assert [document.text for document in read(path)] == texts


def test_folders_globs_and_uris(tmp_path):
    for name in ("in/a.txt", "in/sub dir/b.md", "in/.hidden.txt", "in/photo.png", "more/a.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("x")

    def ids(*places):
        return [document.id for document in read(*places)]

    assert (
        ids("in") == ids("in/") == ids((tmp_path / "in").as_uri()) == ids("in", "in/a.txt") == ["a.txt", "sub dir/b.md"]
    )
    assert ids("in/**/*.md") == ["sub dir/b.md"]
    assert ids("*/a.txt") == ids("in/a.txt", "more/a.txt") == ["in/a.txt", "more/a.txt"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [('\n{"text": "a"}\n', Document("stdin:1", "a")), ("[1] Plain\ntext", Document("stdin", "[1] Plain\ntext"))],
)
def test_standard_input(monkeypatch, content, expected):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content.encode())))
    assert read("-") == [expected]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"id": "a", "text": "again"}, "an earlier document has this id"),
        ({"body": "x"}, "text: "),
        ({"text": 3}, "text: "),
        ({"text": "half an emoji \ud83c"}, "text: "),
        ("just a string", "should be an object"),
        ({"text": "Pia", "entities": [{"start": 0, "end": 9, "type": "x"}]}, "outside the text"),
        ({"text": "🎉 Pia x", "entities": [{"start": 3, "end": 6, "type": "x", "text": "Pia"}]}, "code points"),
        ({"text": "Pia", "entities": [{"start": 0, "end": 3}]}, "entities.0.type: is missing"),
    ],
)
def test_a_bad_row_spares_the_others(tmp_path, row, message):
    first, bad, last = read(write_lines(tmp_path / "a.jsonl", [{"id": "a", "text": "x"}, row, {"text": "y"}]))
    assert (first, last) == (Document("a", "x"), Document("a.jsonl:3", "y"))
    assert isinstance(bad, Failure) and message in bad.message


def test_broken_json_and_unquoted_commas_are_bad_rows(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "cut\n{"text": "x"}')
    (tmp_path / "a.csv").write_text("text\nPia, of Orbix\n")
    assert [failure.message[:18] for failure in read("a.jsonl", "a.csv")[::2]] == [
        "line 1 is not vali",
        "line 2 has more ce",
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "text\nZoë".encode("cp1252"), "--encoding cp1252"),
        ("a.txt", "Zoe".encode("utf-16"), "--encoding utf-16"),
        ("a.txt", "Zoe".encode("utf-16-le"), "--encoding utf-16"),
        ("a.csv", b"id,body\n1,x", "--text-column"),
        ("a.csv", b"text,Text\nx,y", "column twice"),
        ("a.csv", b'id,text\n1,"open\n2,x\n', "line 2"),
        ("a.jsonl", json.dumps([{"text": "x"}]).encode(), "not JSON Lines"),
        ("a.jsonl.gz", gzip.compress(b'{"text": "x"}\n' * 999)[:-20], "cannot be read"),
        ("a.jsonl", b'{"body": "x"}', "--text-column"),
        ("a.parquet", b"no", "cannot be read"),
        ("a.pdf", b"", "unknown ending"),
    ],
)
def test_a_bad_file_names_its_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read(name)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings(tmp_path, encoding):
    (tmp_path / "a.csv").write_bytes("id;text\r\n7;Zoë, of Orbix\r\n8;Two".encode(encoding))
    assert read("a.csv", encoding=encoding) == EXPECTED


def test_a_gzip_bomb_is_refused(tmp_path):
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(b"a" * 10_000_000) * 500)
    with pytest.raises(InputError, match="line of over"):
        read("a.jsonl.gz")
