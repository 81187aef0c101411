"""Jobs and a deployment on two real Ray nodes, on loopback. Each has one CPU and declares one GPU that it lacks."""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pyarrow.parquet
import pytest
import urllib3
import yaml
from support import ROOT, entity, free_port, relatum_command, run, running, wait_for, write_lines

from cluster.startup import loopback_environment, ray_home_environment, real_home
from icl.retrieval.manifest import read_manifest
from relatum.client import Client

SCHEMA = ROOT / "examples/relations.yaml"


class Cluster(NamedTuple):
    dashboard: str
    environment: dict

    def get(self, path):
        headers = {"Authorization": f"Bearer {self.environment['RAY_AUTH_TOKEN']}"}
        return urllib3.request("GET", f"{self.dashboard}/api/{path}", headers=headers, retries=False).json()

    def listed(self, kind):
        return self.get(f"v0/{kind}?detail=1&limit=1000")["data"]["result"]["result"]

    def relatum(self, *arguments, token=None, **settings):
        Path("ray_config.yaml").write_text(
            json.dumps({"dashboard": self.dashboard, "runtime_env": real_home(), **settings})
        )
        return run(
            relatum_command(*arguments),
            env=os.environ | {"RAY_AUTH_TOKEN": token or self.environment["RAY_AUTH_TOKEN"]},
        )

    def new_actors(self, *arguments, **settings):
        before = {actor["actor_id"] for actor in self.listed("actors")}
        done = self.relatum(*arguments, **settings)
        assert done.returncode == 0, done.stderr
        return [actor for actor in self.listed("actors") if actor["actor_id"] not in before]


@pytest.fixture(scope="module")
def cluster():
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = (
        os.environ | loopback_environment() | ray_home_environment() | {"PATH": path, "RAY_AUTH_TOKEN": "test-token"}
    )
    port = free_port()
    found = Cluster(f"http://127.0.0.1:{port}", environment)

    def nodes():
        with suppress(urllib3.exceptions.HTTPError, ValueError, KeyError):
            return len(found.listed("nodes"))

    with running([sys.executable, ROOT / "tests/helpers/two_nodes.py", str(port)], env=environment):
        wait_for(lambda: nodes() == 2, seconds=60)
        yield found


@pytest.fixture
def documents(tmp_path):
    """One file that fills several parts."""
    text = "Pia Lund founded Orbix.\n\n" + "So it went on. " * 21_000
    entities = [entity(text[:30], "Pia Lund", "person"), entity(text[:30], "Orbix", "company")]
    return write_lines(tmp_path / "in.jsonl", [{"text": text, "entities": entities}] * 4).name


def nodes_of(actors, name):
    return {actor["node_id"] for actor in actors if name in actor["class_name"]}


def test_training_lands_on_both_nodes(cluster, tiny_bert, toy_fewrel, tmp_path):
    job = [
        "train",
        toy_fewrel,
        "--encoder",
        tiny_bert,
        "--steps",
        2,
        "--validation-episodes",
        1,
        "--output",
        tmp_path / "model",
    ]
    actors = cluster.new_actors("submit", "--", *job, device="cpu", workers=2, storage=str(tmp_path / "runs"))
    assert len(nodes_of(actors, "RayTrainWorker")) == 2
    assert (tmp_path / "model/weights.safetensors").exists()


def test_indexing_lands_on_both_nodes(cluster, documents, tmp_path):
    actors = cluster.new_actors("submit", "--", "index", documents, "--no-sbert", "--output", tmp_path / "index")
    assert len(nodes_of(actors, "MapWorker")) == 2
    assert read_manifest(tmp_path / "index").parsed_pairs == 4


def test_extraction_parses_on_cpus_and_scores_on_gpus(cluster, documents, tmp_path):
    job = ["extract", documents, "--schema", SCHEMA, "--output", tmp_path / "out"]
    actors = [
        one for one in cluster.new_actors("submit", "--", *job, method="gradual") if "MapWorker" in one["class_name"]
    ]
    placed = sorted((sorted(actor["required_resources"].keys() & {"CPU", "GPU"}), actor["node_id"]) for actor in actors)
    assert placed == [([kind], node) for kind in ("CPU", "GPU") for node in sorted(nodes_of(actors, ""))]
    assert (len(placed), pyarrow.parquet.read_table(tmp_path / "out").num_rows) == (4, 4)


def test_evaluation_gives_the_in_process_figures(cluster, command, toy_fewrel):
    job = ["evaluate", toy_fewrel, "--ways", 5, "--shots", 1, "--episodes", 20, "--method", "gradual"]
    done = cluster.relatum("submit", "--", *job)
    assert (done.returncode, command(*job).out.splitlines()[-1] in done.stderr) == (0, True), done.stderr


def test_a_jobs_log_and_exit_code_come_back(cluster):
    done = cluster.relatum("submit", "--", "extract", "x; echo $HOME", "--schema", SCHEMA, "--output", "/nowhere/out")
    assert (done.returncode, "x; echo $HOME does not exist" in done.stderr) == (2, True), done.stderr
    assert "FAILED" in cluster.relatum("status").stdout
    refused = cluster.relatum("status", token="wrong")
    assert (refused.returncode, "RAY_AUTH_TOKEN" in refused.stderr) == (2, True), refused.stderr


def test_the_gpu_profile_places_its_replicas(cluster):
    """On loopback, and with the judge that needs no CUDA."""
    profile = yaml.safe_load((ROOT / "cluster/gpu_config.yaml").read_text())
    port, replicas = free_port(), {name: profile[name] for name in ("ingress", "encoder", "judge")}
    actors = cluster.new_actors("deploy", "--schema", SCHEMA, port=port, **replicas)
    needs = {
        name: [one["required_resources"] for one in actors if one["class_name"].endswith(f":{name}")]
        for name in replicas
    }
    assert needs == {"ingress": [{"CPU": 1}] * 2, "encoder": [{"GPU": 0.25}], "judge": [{"GPU": 1}]}
    assert nodes_of(actors, ":encoder") != nodes_of(actors, ":judge")
    assert len(Client(f"http://127.0.0.1:{port}").extract("Pia Lund founded Orbix in 2004.")["triples"]) == 1
