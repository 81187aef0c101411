"""One real `relatum serve`, on loopback. The tests run in order, and the last one stops it."""

import json
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import psutil
import pytest
import urllib3
from support import (
    ROOT,
    assert_same_triples,
    entity,
    free_port,
    metrics,
    processes,
    relatum_command,
    relatum_server,
    run,
    wait_for,
)

import relatum
from relatum.client import Client
from relatum.http.messages import MOST_BYTES

KEY = "a-test-key"
DOCUMENTS = [{"id": path.name, "text": path.read_text()} for path in sorted((ROOT / "examples/documents").iterdir())]
TEXT = "Pia Lund founded Orbix."
ROW = {"text": TEXT, "entities": [entity(TEXT, "Pia Lund", "person"), entity(TEXT, "Orbix", "company")]}
HTTP = urllib3.PoolManager(maxsize=200, retries=False, timeout=120)


class Server(NamedTuple):
    job: object
    url: str
    folder: Path
    metrics_port: int

    def post(self, path, body, **headers):
        return HTTP.request(
            "POST", f"{self.url}/v1/{path}", json=body, headers={"Authorization": f"Bearer {KEY}", **headers}
        )

    def command(self, *arguments):
        done = run(relatum_command(*arguments), cwd=self.folder)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def replicas(self, name):
        return processes(self.job, f"ServeReplica:relatum:{name}")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder, metrics_port = tmp_path_factory.mktemp("serve"), free_port()
    judge = {"max_replicas": 2, "target_requests": 33, "scale_up_after": 1}  # 32 clients stay below that
    with relatum_server(folder, api_key=KEY, metrics_port=metrics_port, most_requests=48, judge=judge) as (job, url):
        yield Server(job, url, folder, metrics_port)


def own_schema_request(number):
    """A schema that only this client has, under which ROW has one triple or none."""
    description = "the person started the company" if number % 2 else "the person sued the company"
    relation = {"description": description, "subject": "person", "object": "company"}
    return {"documents": [{**ROW, "id": str(number)}], "relations": {f"r{number}": relation}}


def is_right(number, reply):
    found = [(one["document_id"], one["relation"]) for one in reply.json()["triples"]] if reply.status == 200 else None
    return found == [(str(number), f"r{number}")] * (number % 2)


@contextmanager
def load(server, clients=2):
    """Yields the (client, reply) of requests that are sent until the block ends, at most 5,000 for each client."""
    replies, stop = [], threading.Event()

    def client(number):
        for _ in range(5_000):
            replies.append((number, server.post("extract", own_schema_request(number))))
            if stop.wait(0.2):
                return

    with ThreadPoolExecutor(clients) as pool:
        futures = [pool.submit(client, number) for number in range(clients)]
        try:
            yield replies
        finally:
            stop.set()
        for future in futures:
            future.result()


def test_it_listens_on_loopback_only(server):
    sockets = [one for process in processes(server.job, "") for one in process.net_connections()]
    own = [one for one in sockets if not (one.raddr and one.raddr.port == 443)]  # not the model hub's connections
    assert any(one.status == psutil.CONN_LISTEN for one in own)
    assert {one.laddr.ip for one in own} <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert HTTP.request("GET", f"{server.url}/healthz").status == 200


def test_http_gives_the_triples_of_the_python_api(server):
    reply = Client(server.url, KEY).extract([*DOCUMENTS, {"id": "bad"}])
    expected = relatum.load(ROOT / "examples/relations.yaml").extract(DOCUMENTS)
    assert_same_triples(reply["triples"], [triple.to_dict() for triple in expected])
    assert [(error["id"], error["stage"]) for error in reply["errors"]] == [("bad", "read")]


def test_an_episode(server):
    client = Client(server.url, KEY)
    reply = client.episode("<subject>Pia Lund</subject> founded <object>Orbix</object>.")
    assert (reply["relation"], list(reply["scores"])) == ("founded", ["founded", "acquired", "born_in"])
    assert client.episode("<subject>Pia Lund</subject> sued <object>Orbix</object>.")["relation"] == "no_relation"


def test_a_wrong_key_is_refused(server):
    with pytest.raises(relatum.InputError, match="HTTP 401"):
        Client(server.url, "wrong").extract("x")


def crowded_row(count):
    return {
        "text": "a b " * count,
        "entities": [{"start": 4 * n, "end": 4 * n + 1, "type": "x", "id": n} for n in range(count)],
    }


@pytest.mark.parametrize(
    ("path", "body", "status", "message"),
    [
        ("extract", {"documents": [{"text": "x" * MOST_BYTES}]}, 413, "Too Large"),
        (
            "extract",
            {"documents": [], "relations": {f"r{n}": {"description": "x"} for n in range(201)}},
            422,
            "at most 200",
        ),
        (
            "extract",
            {"documents": [crowded_row(44)] * 60, "relations": {"r": {"description": "x"}}},
            422,
            "candidate pairs",
        ),
        (
            "extract",
            {"documents": DOCUMENTS, "relations": {"r": {"description": "x", "subject": "gene"}}},
            422,
            "'gene'",
        ),
        ("extract", {"documents": [], "augment": {"strategy": "os:system"}}, 422, "strategy"),
        ("extract", {"documents": [], "augment": {"strategy": "rules"}}, 422, "--index"),
        ("episode", {"query": "<subject>a</subject> b"}, 422, "<object> is missing"),
    ],
    ids=["size", "relations", "pairs", "type", "plug-in", "index", "markup"],
)
def test_refusals(server, path, body, status, message):
    reply = server.post(path, body)
    assert (reply.status, message in reply.data.decode()) == (status, True), reply.data


def test_generated_requests_find_no_server_error(server):
    options = ["--checks=not_a_server_error", "--max-examples=25", "--seed=1", "--phases=examples,coverage,fuzzing"]
    done = run(
        [
            Path(sys.executable).with_name("schemathesis"),
            "run",
            f"{server.url}/openapi.json",
            *options,
            f"--header=Authorization: Bearer {KEY}",
        ]
    )
    assert done.returncode == 0, done.stdout


def test_32_clients_with_their_own_schemas(server):
    def round_of(requests):
        with ThreadPoolExecutor(32) as pool:
            assert all(
                pool.map(
                    lambda n: is_right(n % 32, server.post("extract", own_schema_request(n % 32))), range(requests)
                )
            )
        return sum(one.memory_info().rss for one in server.replicas(""))

    warm = round_of(400)
    assert round_of(1_600) - warm < 60e6


def test_metrics(server):
    server.post("extract", own_schema_request(1))
    assert wait_for(lambda: "ray_relatum_documents_total" in metrics(server.metrics_port), seconds=40)


def test_scaling_up_and_down_under_load_loses_no_request(server):
    (first,) = server.replicas("encoder")
    with load(server) as replies:
        server.command("scale", "encoder", 2)
        assert first in server.replicas("encoder")
        assert ["encoder", "HEALTHY", "2", "2"] in [line.split() for line in server.command("status").splitlines()]
        server.command("scale", "encoder", 1)
        wait_for(lambda: len(server.replicas("encoder")) == 1)
    assert len(replies) > 20
    assert all(is_right(*reply) for reply in replies)


def test_a_killed_replica_comes_back(server):
    with load(server) as replies:
        wait_for(lambda: replies)
        server.replicas("encoder")[0].kill()
        before = len(replies)
        wait_for(lambda: any(is_right(*reply) for reply in replies[before + 2 :]))
    assert all(
        is_right(number, reply) or (reply.status, reply.headers["Retry-After"]) == (503, "1")
        for number, reply in replies
    )


def test_overload_is_refused_and_adds_a_replica(server):
    """With its one replica paused, requests pile up at the judge however fast this computer is."""
    (judge,) = server.replicas("judge")
    judge.suspend()
    with ThreadPoolExecutor(120) as pool:
        try:
            futures = [pool.submit(server.post, "extract", own_schema_request(1)) for _ in range(120)]
            refused = wait_for(lambda: [future.result() for future in futures if future.done()])
            wait_for(lambda: len(server.replicas("judge")) == 2)
        finally:
            judge.resume()
    assert {(reply.status, reply.headers["Retry-After"]) for reply in refused} == {(503, "1")}
    assert sum(is_right(1, future.result()) for future in futures) >= 48


def test_sigterm_stops_everything(server):
    children = processes(server.job, "")
    server.job.send_signal(signal.SIGTERM)
    assert server.job.wait(120) == 0
    assert "Traceback" not in (server.folder / "log").read_text()
    _, alive = psutil.wait_procs(children, timeout=10)
    assert [one for one in alive if one.status() != psutil.STATUS_ZOMBIE] == []


def test_another_address_needs_a_key(command):
    code, _, err = command("serve", "--host", "0.0.0.0")
    assert (code, "RELATUM_API_KEY" in err) == (2, True)


def test_the_client_is_light():
    loaded = json.loads(
        run([sys.executable, "-c", "import json, sys, relatum.client; print(json.dumps(list(sys.modules)))"]).stdout
    )
    assert not {"torch", "ray", "spacy"} & set(loaded)
