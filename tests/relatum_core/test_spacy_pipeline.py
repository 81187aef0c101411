import sys

import pytest
import spacy

from relatum_core import spacy_pipeline
from relatum_core.errors import EngineError, InputError

NAME = "nl_core_news_sm"


@pytest.fixture
def installer(tmp_path, monkeypatch):
    """Writes a program that stands in for a package manager: it logs its arguments and unpacks a blank pipeline."""
    spacy.blank("nl").to_disk(tmp_path / "model")
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(spacy_pipeline, "user_cache_path", lambda *_, **__: tmp_path)
    python = sys.executable

    def write(name, option, works=True):
        unpack = (
            f"shutil.copytree(r'{tmp_path}/model', sys.argv[sys.argv.index('{option}') + 1] + '/{NAME}/{NAME}-3.8.0')"
        )
        lines = [f"#!{python}", "import shutil, sys", f"print(*sys.argv[1:], file=open(r'{tmp_path}/log', 'a'))"]
        (program := tmp_path / "bin" / name).write_text(
            "\n".join([*lines, unpack if works else "sys.exit('no route')"])
        )
        program.chmod(0o755)
        return program

    return write


def test_a_conda_client_fetches_it_once(installer, tmp_path):
    installer("mamba", "--prefix")
    assert [spacy_pipeline.load_pipeline(NAME).lang for _ in range(2)] == ["nl", "nl"]
    (call,) = (tmp_path / "log").read_text().splitlines()
    assert f"--channel conda-forge spacy-model-{NAME}=3.8" in call


def test_without_conda_spacy_downloads_it(installer, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(installer("python", "--target")))
    assert spacy_pipeline.load_pipeline(NAME).lang == "nl"
    assert (tmp_path / "log").read_text().startswith(f"-m spacy download {NAME}")


def test_a_failed_download_leaves_nothing_behind(installer, tmp_path):
    installer("conda", "--prefix", works=False)
    with pytest.raises(EngineError, match="no route"):
        spacy_pipeline.load_pipeline(NAME)
    assert not (tmp_path / f"{NAME}-3.8").exists()


def test_an_unknown_name_is_not_downloaded():
    with pytest.raises(InputError, match="not installed"):
        spacy_pipeline.load_pipeline("--channel=elsewhere")
