"""Runs a command while llama-server serves a model on loopback, with its address in IBID_TEST_LLM.

Usage: with_llm.py LLAMA_SERVER MODEL COMMAND...
"""

import json
import os
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

START_SECONDS = 120
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def becomes_healthy(server: subprocess.Popen[bytes], address: str) -> bool:
    """The server refuses connections at first, and then answers 503 until the model is loaded."""
    deadline = time.monotonic() + START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        try:
            with DIRECT.open(f"{address}/health", timeout=5):
                return True
        except OSError:
            time.sleep(0.25)
    return False


def talks_sense(address: str) -> bool:
    """A model that was converted wrongly still loads and answers."""
    question = {"role": "user", "content": "What is the capital of France?"}
    body = json.dumps({"messages": [question], "temperature": 0, "max_tokens": 16}).encode()
    request = urllib.request.Request(f"{address}/v1/chat/completions", body, {"Content-Type": "application/json"})
    with DIRECT.open(request, timeout=START_SECONDS) as reply:
        return "Paris" in json.load(reply)["choices"][0]["message"]["content"]


def main(program: str, model: Path, command: list[str]) -> int:
    port, log = free_port(), model.with_suffix(".log")
    address = f"http://127.0.0.1:{port}"
    arguments = ["-m", str(model), "--host", "127.0.0.1", "--port", str(port), "-c", "4096", "-np", "1", "-t", "1"]
    with log.open("wb") as output, subprocess.Popen([program, *arguments], stdout=output, stderr=output) as server:
        try:
            if not becomes_healthy(server, address):
                sys.exit(f"llama-server did not start. See {log}")
            if not talks_sense(address):
                sys.exit(f"{model} talks nonsense. Delete it, and check to_gguf.py")
            return subprocess.call(command, env=os.environ | {"IBID_TEST_LLM": f"{address}/v1"})
        finally:
            server.kill()


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    sys.exit(main(sys.argv[1], Path(sys.argv[2]), sys.argv[3:]))
