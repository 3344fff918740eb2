"""A new user's way in, and out again, with no terminal."""

import json
import zipfile
from pathlib import Path

from conftest import ROOT, Ibid, go, press, search, visit
from playwright.sync_api import BrowserContext, Page, Route, expect

DEMO = ROOT / "datasets/demo/history.jsonl"


def drop(page: Page, name: str, contents: bytes) -> None:
    carried = page.evaluate_handle(
        """([name, bytes]) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([new Uint8Array(bytes)], name, { lastModified: Date.UTC(2026, 4, 5, 12) }));
            return transfer;
        }""",
        [name, list(contents)],
    )
    for event in ["dragover", "drop"]:
        page.dispatch_event("main", event, {"dataTransfer": carried})


def choose(page: Page, button: str, path: Path) -> None:
    with page.expect_file_chooser() as chooser:
        press(page, button)
    chooser.value.set_files(path)


def test_from_an_empty_store_to_a_cited_answer_and_an_erased_chat(
    context: BrowserContext, empty: Ibid, tmp_path: Path
) -> None:
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        archive.write(DEMO, "history.jsonl")
    with empty.ui() as server, visit(context, server) as page:
        for vendor in ["ChatGPT", "Claude", "Gemini"]:
            expect(page.locator(".guide", has=page.get_by_role("heading", name=vendor))).to_contain_text(
                "JSON" if vendor == "Gemini" else "Export data"
            )
        assert "ibid import" not in page.locator("main").inner_text()

        # Embedding is held back, to show that search does not wait for it.
        held: list[Route] = []
        page.route("**/v1/embed*", lambda route: held.append(route), times=1)
        drop(page, "export.zip", (tmp_path / "export.zip").read_bytes())
        expect(page.locator("#imports")).to_contain_text("Added 7 chats. 26 new messages.")
        expect(page.locator(".row")).to_have_count(7)
        expect(page.get_by_role("progressbar", name="Search by meaning")).to_be_visible()
        expect(search(page, "creatinine")).to_contain_text("Biscuit")
        held[0].continue_()
        expect(page.get_by_role("progressbar")).to_have_count(0)
        assert empty.run("status")["pending"] == 0

        go(page, "Ask")
        page.get_by_role("searchbox").fill("why were my sourdough loaves like bricks?")
        expect(page.locator(".pack")).to_contain_text("<ibid-recall>")
        page.get_by_role("link", name="Open the source").first.click()
        expect(page.get_by_role("heading", level=1)).to_have_text("Flat sourdough loaves")
        expect(page.locator("article[aria-current]")).to_be_in_viewport()

        press(page, "Forget this chat")
        expect(page.get_by_role("dialog")).to_contain_text("This erases 4 messages and 1 whole chat.")
        press(page.get_by_role("dialog"), "Forget")
        expect(page.locator(".row")).to_have_count(6)
        assert not any(b"underproofed" in path.read_bytes() for path in empty.home.rglob("*") if path.is_file())

        drop(page, "again.jsonl", DEMO.read_bytes())
        expect(page.locator("#imports")).to_contain_text("Skipped 4: you had them forgotten.")


def test_progress_and_failures_stay_in_sight_among_many_files(page: Page) -> None:
    # Embedding is never answered, so it stays under way.
    page.route("**/v1/embed*", lambda _: None)
    for n in range(8):
        drop(page, f"note {n}.md", f"Note number {n}.".encode())
    expect(page.locator("#imports [role=status]")).to_have_count(8)
    expect(page.get_by_role("progressbar", name="Search by meaning")).to_be_in_viewport()
    page.route("**/v1/import*", lambda route: route.fulfill(status=204))
    drop(page, "last.md", b"One more.")
    expect(page.locator("#imports .problem")).to_be_in_viewport()


def test_a_dropped_document_is_dated_and_read_as_a_document(page: Page) -> None:
    drop(page, "Boiler notes.md", b"# Boiler\n\nServiced in May.\n\n## Pressure\n\nKeep the gauge at **1.5 bar**.\n")
    expect(page.locator("#imports")).to_contain_text("Added 1 document.")
    page.get_by_role("link", name="Documents", exact=True).click()
    expect(page.locator(".row h2")).to_have_text(["Boiler notes.md"])
    hit = search(page, "gauge")
    expect(hit).to_contain_text("5 May 2026")
    expect(hit.locator(".facts")).to_contain_text("Document · Boiler")
    hit.click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Boiler notes.md")
    expect(page.locator(".turns")).to_contain_text("Keep the gauge at")
    expect(page.locator(".turn > header b")).to_have_count(0)


def test_a_folder_is_read_as_one_export_or_as_documents(context: BrowserContext, empty: Ibid, tmp_path: Path) -> None:
    export, notes = tmp_path / "export", tmp_path / "메모"
    for folder in [export, notes / "garden"]:
        folder.mkdir(parents=True)
    (export / "conversations.json").write_text(json.dumps([{"chat_id": "x", "role": "user", "text": "A zeppelin."}]))
    (export / "user.json").write_text('{"email": "quokka@example.com"}')
    (notes / "garden/물주기.txt").write_text("The ferns want rainwater.")
    # The documents are asked for once the server has found no chats.
    with empty.ui() as server, visit(context, server, refusals=1) as page:
        go(page, "Import")
        for folder in [export, notes]:
            choose(page, "Choose a folder", folder)
        expect(page.locator("#imports [role=status]")).to_contain_text(["Added 1 chat.", "Added 1 document."])
    assert empty.run("search", "rainwater", "--mode=keyword")["hits"][0]["title"] == "물주기.txt"
    assert empty.run("search", "quokka", "--mode=keyword")["hits"] == []


def test_a_file_that_cannot_be_read_says_why_and_an_encoding_can_be_named(
    context: BrowserContext, empty: Ibid, tmp_path: Path
) -> None:
    line = json.dumps({"chat_id": "k", "role": "user", "text": "제주도 여행 일정"}, ensure_ascii=False)
    (tmp_path / "old.jsonl").write_bytes(line.encode("cp949") + b"\n")
    with empty.ui() as server, visit(context, server, refusals=2) as page:
        drop(page, "cut.zip", b"PK\x03\x04 and no more")
        expect(page.get_by_role("alert")).to_have_text("The zip is cut short or damaged. Download it again.")
        choose(page, "Choose files", tmp_path / "old.jsonl")
        page.get_by_label("Text encoding").select_option("cp949")
        assert "ibid import" not in page.locator("#imports").inner_text()
        press(page, "Try again")
        expect(page.locator(".row")).to_contain_text("제주도 여행 일정")


def test_what_is_pending_is_embedded_from_the_page(page: Page, ibid: Ibid) -> None:
    ibid.add([{"chat_id": "x", "role": "user", "text": "A zeppelin."}], "--no-embed")
    search(page, "zeppelin")
    press(page, "Make them searchable by meaning")
    expect(page.locator(".note", has_text="only by")).to_have_count(0)
    assert ibid.run("status")["pending"] == 0


def test_a_store_without_chats_lists_its_mail(context: BrowserContext, empty: Ibid) -> None:
    head = "From: Harbour office <office@example.com>\nSubject: Mooring\nDate: Mon, 2 Feb 2026 09:00:00 +0000"
    with empty.ui() as server, visit(context, server) as page:
        drop(page, "mooring.eml", f"{head}\nMessage-ID: <1@example.com>\n\nIt is *forty* a night.\n".encode())
        expect(page.locator("#imports")).to_contain_text("Added 1 thread of mail.")
        page.locator(".row", has_text="Mooring").click()
        expect(page.locator(".turn > header b")).to_have_text("Harbour office")
        expect(page.locator(".turn .facts")).to_have_text("office@example.com")
        expect(page.locator(".prose")).to_have_text("It is *forty* a night.")
