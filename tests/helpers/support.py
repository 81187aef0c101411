"""What tests share that is not a fixture."""

import json
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from functools import cache
from http.server import ThreadingHTTPServer
from pathlib import Path

import psutil
import pytest
import urllib3

from cluster.startup import auth_token
from relatum_core.markup import parse_markup
from relatum_core.relations import Example, Relation

ROOT = Path(__file__).parents[2]
SMALL_LLM = "HuggingFaceTB/SmolLM2-135M-Instruct"

# A network of its own, whose default route leads nowhere: Ray finds a LAN address there, and nothing can leave.
_PRIVATE_NETWORK = (
    "ip link set lo up && ip link add name lan0 type veth peer name lan1 && ip address add 192.0.2.1/24 dev lan0 && "
    'ip link set lan0 up && ip link set lan1 up && ip route add default dev lan0 && HF_HUB_OFFLINE=1 exec "$@"'
)


def relation(name, description="", *examples, **fields):
    return Relation(name, description, tuple(Example(parse_markup(text)) for text in examples), **fields)


FOUNDED = relation(
    "founded",
    "the person started the company",
    "<subject>Lena Marsh</subject> founded <object>Tessel</object> in 1998.",
    subject_types=("person",),
    object_types=("company",),
)


def entity(text, words, kind, occurrence=0, **fields):
    start = [at for at in range(len(text)) if text.startswith(words, at)][occurrence]
    return {"start": start, "end": start + len(words), "type": kind, **fields}


def read_lines(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@cache
def private_network():
    """The start of a command line that runs the rest there; empty where namespaces are not allowed."""
    prefix = ["unshare", "--net", *(["--map-root-user"] if os.getuid() else []), "sh", "-c", _PRIVATE_NETWORK, "sh"]
    try:
        return prefix if subprocess.run([*prefix, "true"], capture_output=True).returncode == 0 else []
    except FileNotFoundError:
        return []


def ray_command(*arguments):
    """Ray jobs run in a process of their own, since Ray reads its settings once, on import."""
    return [*private_network(), sys.executable, *map(str, arguments)]


def run(command, **options):
    return subprocess.run(command, capture_output=True, text=True, timeout=600, **options)


@contextmanager
def serving(handler):
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()
        server.server_close()


class ScriptedEngine:
    """Answers from functions of the prompt's text, and keeps what it was asked."""

    name = "scripted"

    def __init__(self, logits=None, reply=None):
        self._logits, self._reply, self.asked, self.samplings = logits, reply, [], []

    def first_token_logits(self, prompts, words):
        self.asked += [prompt.text for prompt in prompts]
        return [self._logits(prompt.text) for prompt in prompts]

    def generate(self, prompts, sampling):
        self.asked += [prompt.text for prompt in prompts]
        self.samplings.append(sampling)
        return [self._reply(prompt.text) for prompt in prompts]


class ScoreBy:
    """A scorer from a function of one candidate."""

    def __init__(self, function):
        self._function, self.seen = function, []

    def log_odds(self, groups):
        self.seen += [candidate for group in groups for candidate in group]
        return [[self._function(candidate) for candidate in group] for group in groups]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.1)
    return found


def relatum_command(*arguments):
    """For jobs that a test has to talk to, and so cannot give a network of their own."""
    return [sys.executable, "-m", "jobs", *map(str, arguments)]


def processes(job, title):
    """The running descendants of a job whose command line has these words."""
    found = []
    for process in psutil.Process(job.pid).children(recursive=True):
        with suppress(psutil.Error):
            found += [process] * (title in " ".join(process.cmdline()))
    return found


@contextmanager
def running(command, **options):
    """Ends the job, and all that it started, when the block ends."""
    with subprocess.Popen(command, start_new_session=True, **options) as job:
        try:
            yield job
        finally:
            if job.poll() is None:
                for process in [*processes(job, ""), job]:
                    with suppress(psutil.Error):
                        process.kill()


@contextmanager
def relatum_server(folder, **settings):
    """A real `relatum serve`. Yields its process and its URL; its config is `folder`/ray_config.yaml."""
    port = free_port()
    config = {"port": port, "dashboard": f"http://127.0.0.1:{free_port()}", **settings}
    (folder / "ray_config.yaml").write_text(json.dumps(config))
    command = relatum_command("serve", "--schema", ROOT / "examples/relations.yaml")
    with (folder / "log").open("w") as log, running(command, cwd=folder, stderr=log) as job:
        wait_for(lambda: job.poll() is not None or "Serving on" in (folder / "log").read_text(), 400)
        assert job.poll() is None, (folder / "log").read_text()
        yield job, f"http://127.0.0.1:{port}"


def assert_same_triples(found, expected):
    def split(triples):
        rows = sorted((json.dumps({**one, "score": None}, sort_keys=True), one["score"]) for one in triples)
        return [row for row, _ in rows], [score for _, score in rows]

    (rows, scores), (expected_rows, expected_scores) = split(found), split(expected)
    assert rows == expected_rows != []
    assert scores == pytest.approx(expected_scores, abs=0.02)


def metrics(port):
    headers = {"Authorization": f"Bearer {auth_token()}"}
    return urllib3.request("GET", f"http://127.0.0.1:{port}/metrics", headers=headers).data.decode()
