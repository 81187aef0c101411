import json
import os
import random
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"  # or the S3 client asks a cloud metadata address for its region
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def no_outside_settings(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("RELATUM_") and name != "RELATUM_DATA"]:
        monkeypatch.delenv(name)
    monkeypatch.setattr("relatum.augmenter.user_cache_path", lambda *_, **__: tmp_path)


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("RELATUM_DATA"):
        pytest.skip("RELATUM_DATA does not name the folder with the public data sets")
    return Path(os.environ["RELATUM_DATA"])


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    """A real architecture and vocabulary with few, random weights."""
    import torch
    from transformers import AutoTokenizer, BertConfig, BertModel

    folder = tmp_path_factory.mktemp("tiny-bert")
    torch.manual_seed(0)
    shape = BertConfig(hidden_size=32, num_hidden_layers=2, num_attention_heads=2, intermediate_size=64)
    BertModel(shape).save_pretrained(folder)
    AutoTokenizer.from_pretrained("sentence-transformers/all-MiniLM-L12-v2").save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def toy_fewrel(tmp_path_factory):
    """Twelve relations in FewRel's format, each with its own verb."""
    verbs = "founded bought married visited painted sued hired taught praised rescued followed defeated"
    names = ["Ada", "Bob", "Cem", "Dana", "Eli", "Fay", "Gus", "Hana", "Ivo", "Jun"]
    rng = random.Random(0)

    def instance(verb, number):
        head, tail = rng.sample(names, 2)
        return {"tokens": [head, verb, tail, "in", str(1900 + number)], "h": [head, "", [[0]]], "t": [tail, "", [[2]]]}

    path = tmp_path_factory.mktemp("fewrel") / "toy.json"
    path.write_text(json.dumps({verb: [instance(verb, number) for number in range(12)] for verb in verbs.split()}))
    return path


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def command(monkeypatch, capfd):
    """Runs `relatum` in this process, which spares each test the imports."""
    from jobs.main import main

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["relatum", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Outcome(stop.value.code or 0, *capfd.readouterr())

    return run


@pytest.fixture(scope="session")
def s3():
    """A local S3 server with a bucket. Yields the end of a URI that reaches it."""
    from moto.server import ThreadedMotoServer
    from pyarrow.fs import S3FileSystem

    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    endpoint = f"127.0.0.1:{server.get_host_and_port()[1]}"
    options = {"access_key": "a", "secret_key": "b", "region": "us-east-1", "scheme": "http"}
    S3FileSystem(endpoint_override=endpoint, allow_bucket_creation=True, **options).create_dir("bucket")
    yield f"scheme=http&region=us-east-1&endpoint_override={endpoint}"
    server.stop()
