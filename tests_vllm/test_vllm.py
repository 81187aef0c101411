"""A real vLLM engine and a real vLLM server, on CPU. They need an environment of their own: `make test-vllm`."""

import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import torch
from engine_checks import GROUPS
from support import SMALL_LLM

from icl.engines.base import Prompt, PromptTooLongError, Sampling
from icl.engines.transformers_engine import TransformersEngine
from icl.engines.vllm_engine import ENVIRONMENT, VllmEngine
from icl.judges import BinaryJudge, yes_log_odds
from icl.prompts import Prompts
from relatum.build import Models
from relatum.settings import Settings

os.environ["VLLM_CPU_KVCACHE_SPACE"] = "1"
MAX_LENGTH = 512


def start_server():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [Path(sys.executable).with_name("vllm"), "serve", SMALL_LLM, "--host", "127.0.0.1", "--port", str(port)]
    command += ["--enforce-eager", "--dtype", "bfloat16", "--max-model-len", str(MAX_LENGTH)]
    server = subprocess.Popen(command, env=os.environ | ENVIRONMENT, start_new_session=True)
    for _ in range(600):
        assert server.poll() is None
        with socket.socket() as client:
            if client.connect_ex(("127.0.0.1", port)) == 0:
                break
        time.sleep(1)
    return server, f"http://127.0.0.1:{port}"


@pytest.fixture(scope="module", params=["in this process", "behind its server"])
def engine(request):
    if request.param == "in this process":
        settings = Settings(
            llm=SMALL_LLM, llm_max_length=MAX_LENGTH, precision="bfloat16", vllm={"enforce_eager": True}
        )
        engine = Models(settings).engine
        assert isinstance(engine, VllmEngine)
        yield engine
        engine.close()
        return
    server, url = start_server()
    try:
        yield Models(Settings(llm=url)).engine
    finally:
        os.killpg(server.pid, signal.SIGTERM)
        server.wait()


def log_odds(engine, groups=GROUPS):
    return torch.tensor(BinaryJudge(engine, Prompts()).log_odds(groups))


@pytest.fixture(scope="module")
def expected():
    return log_odds(TransformersEngine(SMALL_LLM, torch.device("cpu"), torch.float32, MAX_LENGTH))


def assert_same_within_bfloat16(found, expected):
    # The logits lie between 16 and 32, where bfloat16 moves in steps of 1/8.
    torch.testing.assert_close(found, expected, atol=3 / 8, rtol=0)
    torch.testing.assert_close(found.sigmoid(), expected.sigmoid(), atol=0.06, rtol=0)


def test_the_probabilities_are_those_of_transformers(engine, expected):
    assert_same_within_bfloat16(log_odds(engine), expected)


def test_callers_in_parallel_get_their_own_answers(engine, expected):
    with ThreadPoolExecutor(3) as pool:
        assert_same_within_bfloat16(
            torch.cat(list(pool.map(lambda group: log_odds(engine, [group]), GROUPS))), expected
        )


def test_generation(engine):
    (reply,) = engine.generate([Prompt("", "What is the capital of France?")], Sampling(temperature=0, max_tokens=16))
    assert "Paris" in reply


def test_a_long_prompt_is_an_error(engine):
    with pytest.raises(PromptTooLongError, match="too long"):
        yes_log_odds(engine, [Prompt("", "word " * MAX_LENGTH)])
