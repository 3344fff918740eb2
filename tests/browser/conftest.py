"""A scratch store behind `ibid ui`, and a Chromium page that fails its test on any error or CSP violation."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest
from playwright.sync_api import Browser, BrowserContext, Page, expect, sync_playwright

ROOT = Path(__file__).parents[2]
CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# Generous, since the first search loads the model.
expect.set_options(timeout=30_000)


@dataclass
class Ibid:
    """The command line, on a scratch home."""

    home: Path

    def command(self, *args: str) -> list[str]:
        return [os.environ.get("IBID", str(ROOT / "target/release/ibid")), "--home", str(self.home), "--json", *args]

    def run(self, *args: str) -> Any:
        done = subprocess.run(self.command(*args), capture_output=True, text=True, check=False)
        assert done.returncode in (0, 1), done.stderr
        return json.loads(done.stdout)

    def add_chat(self, chat_id: str, title: str, texts: list[str]) -> None:
        path = self.home.with_name("chat.jsonl")
        with path.open("w") as file:
            for place, text in enumerate(texts):
                role = "assistant" if place % 2 else "user"
                message = {"chat_id": chat_id, "message_id": str(place), "role": role, "title": title, "text": text}
                print(json.dumps(message), file=file)
        self.run("import", str(path))


@dataclass
class Server:
    process: subprocess.Popen[str]
    url: str

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait()


@pytest.fixture
def ibid(tmp_path: Path) -> Ibid:
    ibid = Ibid(tmp_path / "home")
    ibid.run("import", str(ROOT / "datasets/demo/history.jsonl"))
    return ibid


@pytest.fixture
def server(ibid: Ibid) -> Iterator[Server]:
    with subprocess.Popen(ibid.command("ui", "--no-open"), stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            yield Server(process, json.loads(process.stdout.readline())["url"])
        finally:
            process.kill()


@pytest.fixture(scope="session")
def browser() -> Iterator[Browser]:
    path = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.fail("Chromium is missing. Put it on PATH, or set CHROMIUM to its path")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=CHROMIUM_FLAGS)


@pytest.fixture
def context(browser: Browser) -> Iterator[BrowserContext]:
    with browser.new_context(locale="en-GB") as context:
        yield context


@pytest.fixture
def page(context: BrowserContext, server: Server) -> Iterator[Page]:
    page = context.new_page()
    problems: list[str] = []
    origin = server.url.split("#")[0]
    # Chromium reports CSP violations as console errors.
    page.on("console", lambda message: problems.append(message.text) if message.type == "error" else None)
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("request", lambda request: None if request.url.startswith(origin) else problems.append(request.url))
    page.goto(server.url)
    expect(page.get_by_text("Recent chats")).to_be_visible()
    yield page
    page.close()
    # It also reports the 409 by which the server has the page ask before erasing.
    assert [problem for problem in problems if "409 (Conflict)" not in problem] == []
