"""The link that `ibid ui` gives to the browser."""

import os
import subprocess
from pathlib import Path

from conftest import Ibid
from playwright.sync_api import BrowserContext, expect


def test_the_browsers_link_opens_one_tab(context: BrowserContext, ibid: Ibid, tmp_path: Path) -> None:
    opener, link = tmp_path / "xdg-open", tmp_path / "link"
    os.mkfifo(link)
    opener.write_text(f'#!/bin/sh\nprintf %s "$1" >"{link}"\n')
    opener.chmod(0o755)
    with subprocess.Popen(ibid.command("ui"), env={**os.environ, "PATH": str(tmp_path)}) as process:
        try:
            url = link.read_text()
            first, second = context.new_page(), context.new_page()
            first.goto(url)
            expect(first.get_by_text("Recent chats")).to_be_visible()
            assert "once" not in first.url
            first.reload()
            expect(first.get_by_text("Recent chats")).to_be_visible()
            second.goto(url)
            expect(second.get_by_role("alert")).to_contain_text("This link no longer works")
        finally:
            process.kill()
