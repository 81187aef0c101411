"""What tests share that is not a fixture."""

import json
import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from functools import cache
from http.server import ThreadingHTTPServer
from pathlib import Path

from relatum_core.markup import parse_markup
from relatum_core.relations import Example, Relation

ROOT = Path(__file__).parents[2]
SMALL_LLM = "HuggingFaceTB/SmolLM2-135M-Instruct"

# A network of its own, whose default route leads nowhere: Ray finds a LAN address there, and nothing can leave.
_PRIVATE_NETWORK = (
    "ip link set lo up && ip link add a type veth peer name b && ip address add 192.0.2.1/24 dev a && "
    'ip link set a up && ip link set b up && ip route add default dev a && HF_HUB_OFFLINE=1 exec "$@"'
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
