import pytest

from relatum.schema import read_schema
from relatum.settings import load_settings
from relatum_core.errors import InputError

GOOD = """relations:
  founded:
    subject: Person
    object: [Start_Up, company]
    examples:
      - "<subject>Zoë</subject> founded <object>Tessel</object>."
      - {text: "<object>Kiro</object> is by <subject>Abel</subject>.", source: rules}
  no: {description: 2004, symmetric: yes, threshold: 0.7}
types:
  Start-up: {labels: Organization, terms: [NO, 3.10]}
"""


def read(tmp_path, text):
    (path := tmp_path / "relations.yaml").write_bytes(text.encode())
    return read_schema(path)


@pytest.mark.parametrize("text", [GOOD, "\ufeff" + GOOD.replace("\n", "\r\n")])
def test_a_schema_reads_as_typed(tmp_path, text):
    (founded, no), types = read(tmp_path, text).build()
    assert (founded.subject_types, founded.object_types) == (("person",), ("start up", "company"))
    assert [(one.pair.subject_text, one.source) for one in founded.examples] == [("Zoë", "user"), ("Abel", "rules")]
    assert (no.name, no.description, no.symmetric, no.threshold) == ("no", "2004", True, 0.7)
    assert types.rules["start up"] == (("organization",), ("NO", "3.10"))


def test_a_written_schema_reads_back_the_same(tmp_path):
    spec = read(tmp_path, GOOD)
    assert read(tmp_path, spec.to_yaml()) == spec


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GOOD.replace("</subject> founded", " founded"), "relations.founded.examples.0.text: </subject> is missing"),
        (GOOD.replace(" founded <", " <object>x</object> <"), "<object> appears twice"),
        (GOOD.replace("subject: P", "subjects: P"), "relations.founded.subjects: unknown key"),
        (GOOD.replace("  no:", "  founded:"), "line 8: 'founded' appears twice"),
        (GOOD.replace("0.7", "70"), "relations.no.threshold"),
        (GOOD.replace("    subject", "\tsubject"), "line 3"),
        ("relations:\n  founded:\n", "needs a description or an example"),
        ("relations:\n  a:\n    examples:\n    - News: <subject>a</subject> <object>b</object>", "put it in quotes"),
        ("relations: {}", "at least 1"),
        ("", "should start with `relations:`"),
        ("a: &a [*a]", "more than 200,000 values"),
        ("a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12)), "more than 200,000"),
        ("[" * 5_000, "not valid YAML"),
    ],
    ids=lambda value: repr(value[-20:]),
)
def test_mistakes_name_their_place(tmp_path, text, message):
    with pytest.raises(InputError, match=message) as error:
        read(tmp_path, text)
    assert "relations.yaml" in str(error.value)


def test_options_beat_variables_which_beat_the_file(tmp_path, monkeypatch):
    (tmp_path / "ray_config.yaml").write_text("method: icl\ndevice: cpu\nworkers: 2\nvllm: {enforce_eager: false}")
    monkeypatch.setenv("RELATUM_METHOD", "gradual")
    monkeypatch.setenv("RELATUM_WORKERS", "3")
    settings = load_settings(workers=4, method=None)
    assert (settings.device, settings.method, settings.workers, settings.storage) == ("cpu", "gradual", 4, "runs")
    assert settings.vllm == {"enforce_eager": False}


def test_a_bad_setting_names_its_origin(tmp_path, monkeypatch):
    (tmp_path / "other.yaml").write_text("methd: icl")
    with pytest.raises(InputError, match=r"other\.yaml: methd: unknown key"):
        load_settings("other.yaml")
    monkeypatch.setenv("RELATUM_CLUSTER", "somewhere")
    with pytest.raises(InputError, match="variables: cluster: should be local, auto or HOST:PORT"):
        load_settings()
