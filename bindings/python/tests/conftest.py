"""These tests run against the installed wheel, with the real model. Those that take `store` run on both faces."""

import json
import subprocess
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest

import ibid

COMMAND = Path(sysconfig.get_path("scripts")) / "ibid"


def run(home: Path, *arguments: str) -> str:
    return subprocess.run([COMMAND, "--home", home, *arguments], check=True, stdout=subprocess.PIPE).stdout.decode()


def history(path: Path, texts: list[str], chat_id: str | None = None) -> Path:
    """A file of the user's messages, each in a chat of its own unless one is named."""
    messages = (
        {"chat_id": chat_id or f"chat-{number}", "message_id": str(number), "role": "user", "text": text}
        for number, text in enumerate(texts)
    )
    path.write_text("\n".join(map(json.dumps, messages)), encoding="utf-8")
    return path


@contextmanager
def serving(home: Path) -> Iterator[str]:
    command = [str(COMMAND), "--home", str(home), "--json", "serve", "--bind", "127.0.0.1:0", "--quiet"]
    # Its upkeep would race with the tests that embed and dream.
    with subprocess.Popen([*command, "--no-embed", "--no-dream"], stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            yield json.loads(server.stdout.readline())["url"]
        finally:
            server.kill()


@pytest.fixture(autouse=True)
def no_real_store(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> None:
    monkeypatch.setenv("IBID_HOME", str(tmp_path / "default-home"))
    monkeypatch.delenv("IBID_USER", raising=False)
    monkeypatch.delenv("IBID_DATABASE", raising=False)


@pytest.fixture
def home(tmp_path: Path) -> Path:
    return tmp_path / "a hôme"


@pytest.fixture(params=["in process", "over HTTP"])
def store(request: pytest.FixtureRequest, home: Path) -> Iterator[ibid.Store]:
    if request.param == "in process":
        with ibid.Ibid(home, user="alice") as opened:
            yield opened
    else:
        token = run(home, "--user", "alice", "token", "create")
        with serving(home) as url:
            yield ibid.Client(url, token)
