"""A scratch store behind `ibid ui`, and a Chromium page that fails its test on any error or CSP violation."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import pytest
from playwright.sync_api import Browser, BrowserContext, Locator, Page, expect, sync_playwright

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

    def add(self, messages: list[dict[str, Any]], *flags: str) -> None:
        path = self.home.with_name("chat.jsonl")
        path.write_text("".join(json.dumps(message) + "\n" for message in messages))
        self.run("import", str(path), *flags)

    def add_chat(self, chat_id: str, title: str, texts: list[str], **fields: Any) -> None:
        roles = ["user", "assistant"]
        chat = {"chat_id": chat_id, "title": title, **fields}
        self.add([{**chat, "message_id": str(n), "role": roles[n % 2], "text": text} for n, text in enumerate(texts)])

    @contextmanager
    def ui(self, *flags: str) -> Iterator["Server"]:
        command, env = self.command("ui", "--no-open", *flags), {**os.environ, "TZ": "UTC"}
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env) as process:
            try:
                assert process.stdout
                yield Server(process, json.loads(process.stdout.readline())["url"])
            finally:
                process.kill()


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
def empty(tmp_path: Path) -> Ibid:
    return Ibid(tmp_path / "empty")


@pytest.fixture
def server(ibid: Ibid) -> Iterator[Server]:
    with ibid.ui() as server:
        yield server


@pytest.fixture(scope="session")
def browser() -> Iterator[Browser]:
    path = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.fail("Chromium is missing. Put it on PATH, or set CHROMIUM to its path")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=CHROMIUM_FLAGS)


@pytest.fixture
def context(browser: Browser) -> Iterator[BrowserContext]:
    with browser.new_context(locale="en-GB", permissions=["clipboard-read", "clipboard-write"]) as context:
        yield context


@contextmanager
def visit(context: BrowserContext, server: Server, refusals: int = 0) -> Iterator[Page]:
    """`refusals` is how many requests the server is meant to answer with 400."""
    page = context.new_page()
    problems: list[str] = []
    origin = server.url.split("#")[0]
    # Chromium reports CSP violations as console errors.
    page.on("console", lambda message: problems.append(message.text) if message.type == "error" else None)
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("request", lambda request: None if request.url.startswith(origin) else problems.append(request.url))
    page.goto(server.url)
    expect(page.locator(".rows, .drop")).to_be_visible()
    yield page
    page.close()
    assert [problem for problem in problems if "400 (Bad Request)" not in problem] == []
    assert len(problems) == refusals


@pytest.fixture
def page(context: BrowserContext, server: Server) -> Iterator[Page]:
    with visit(context, server) as page:
        yield page


def go(page: Page, view: str) -> None:
    page.get_by_role("navigation", name="Views").get_by_role("link", name=view).click()
    expect(page.get_by_role("heading", name=view, level=1)).to_be_attached()


def press(within: Page | Locator, name: str) -> None:
    within.get_by_role("button", name=name, exact=True).click()


def search(page: Page, query: str) -> Locator:
    """Types a query, and gives the first hit."""
    page.get_by_role("searchbox").fill(query)
    expect(page).to_have_title(f"{query} · ibid")
    expect(page.locator(".results[aria-busy]")).to_have_count(0)
    return page.locator(".row").first


def open_chat(page: Page, chat_id: str) -> None:
    page.goto(f"{page.url.split('#')[0]}#/chat?{urlencode({'id': chat_id})}")
    expect(page.locator(".turn").first).to_be_visible()
