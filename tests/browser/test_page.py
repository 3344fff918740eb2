"""Drives the embedded page as a user does, and checks what it changed with the command line."""

import json
import zipfile

from conftest import Ibid, Server, go, press, search
from playwright.sync_api import BrowserContext, Page, expect

MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script><b id="injected">bold</b>'


def test_a_hit_opens_at_its_passage_and_back_returns(page: Page, ibid: Ibid) -> None:
    assert "token" not in page.url
    hit = search(page, "retry_backoff")
    expect(hit).to_contain_text(ibid.run("search", "retry_backoff")["hits"][0]["cite"])
    expect(hit.locator("mark").first).to_contain_text("retry")

    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Uploader keeps timing out")
    expect(page.locator("article[aria-current] pre mark.match").first).to_contain_text("retry")

    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("retry_backoff")
    expect(hit).to_be_focused()
    page.keyboard.press("j")
    expect(page.locator(".row").nth(1)).to_be_focused()


def test_filters_narrow_a_search(page: Page) -> None:
    search(page, "why was my bread so dense")
    press(page, "Filters")
    page.get_by_label("Before").fill("2026-01-20")
    expect(page.locator(".row h2")).to_have_text(["Flat sourdough loaves"] * 4)
    page.get_by_label("Said by").select_option("assistant")
    expect(page.locator(".row")).to_have_count(2)
    page.reload()
    expect(page.locator(".row")).to_have_count(2)


def test_highlights_count_bytes_and_text_gets_its_language(page: Page, ibid: Ibid) -> None:
    ibid.add_chat("bytes", "茶", ["🍵 乌龙茶要用很热的水来泡，**第一泡**倒掉 gaiwan 就好"])
    hit = search(page, "gaiwan")
    expect(hit.locator("mark")).to_have_text("gaiwan")
    hit.click()
    expect(page.locator(".prose[lang=zh] mark.match")).to_have_text("gaiwan")


def test_an_input_method_is_left_to_finish(page: Page) -> None:
    queries: list[str] = []
    page.on("request", lambda sent: queries.append(json.loads(sent.post_data)["query"]) if sent.post_data else None)
    page.clock.install()
    keyboard = page.context.new_cdp_session(page)
    for text in ["ㅈ", "제주도"]:
        keyboard.send("Input.imeSetComposition", {"text": text, "selectionStart": 1, "selectionEnd": 1})
        page.clock.run_for(1000)
    expect(page.locator(".row").first.locator(".excerpt[lang=ko]")).to_contain_text("제주도")
    assert queries == ["제주도"]


def test_a_long_chat_opens_in_the_middle_and_pages_both_ways(page: Page, ibid: Ibid) -> None:
    texts = [f"Line {place}" + " has the zeppelin" * (place == 75) for place in range(150)]
    ibid.add_chat("long/one?", "Long", texts)
    search(page, "zeppelin").click()
    expect(page.locator("article mark.match")).to_be_in_viewport()
    page.get_by_role("button", name="Earlier messages").click()
    page.get_by_role("button", name="Later messages").click()
    expect(page.locator(".prose")).to_have_text(texts)


def test_a_memory_is_added_edited_restored_muted_and_forgotten(page: Page, ibid: Ibid) -> None:
    def stored() -> list[tuple[str, str, str]]:
        return [(it["text"], it["pin"], it["status"]) for it in ibid.run("memory", "list", "--all")["memories"]]

    go(page, "Memory")
    words = page.locator(".words")
    for button, text in [("Add a memory", "I drink oolong"), ("Edit", "I drink barley tea")]:
        press(page, button)
        page.get_by_label("Statement").fill(text)
        press(page, "Save")
        expect(words).to_have_text(text)
        assert stored() == [(text, "auto", "current")]

    press(page, "Restore version 1")
    expect(words).to_have_text("I drink oolong")
    press(page, "Pin")
    expect(page.locator("summary .tag").first).to_have_text("pinned")
    press(page, "Mute")
    expect(words).to_have_count(0)
    page.get_by_role("link", name="Muted").click()
    expect(page.get_by_role("link", name="Muted")).to_have_attribute("aria-current", "true")
    page.get_by_role("searchbox").fill("oolong")
    page.keyboard.press("Enter")
    expect(page.locator("summary")).to_be_focused()
    page.keyboard.press("Enter")

    press(page, "Forget")
    press(page, "Cancel")
    assert stored() == [("I drink oolong", "pinned", "muted")]
    press(page, "Forget")
    press(page.get_by_role("dialog"), "Forget")
    expect(words).to_have_count(0)
    assert stored() == []


def test_a_dream_is_traced_to_its_chat_and_undone(page: Page, ibid: Ibid) -> None:
    go(page, "Dreams")
    press(page, "Dream now")
    page.locator(".diff").get_by_role("link", name="half marathon").click()
    page.get_by_role("link", name="Open the chat").click()
    expect(page.locator("article mark")).to_contain_text("half marathon")
    assert ibid.run("memory", "list")["memories"]

    go(page, "Dreams")
    press(page, "Undo this dream")
    press(page.get_by_role("dialog"), "Undo")
    expect(page.locator("summary .tag")).to_have_text("undone")
    assert ibid.run("memory", "list")["memories"] == []


def test_settings_are_saved_and_a_declined_one_is_not(page: Page, ibid: Ibid) -> None:
    go(page, "Settings")
    page.get_by_label("Keep chats").select_option("30")
    expect(page.get_by_role("dialog")).to_contain_text("whole chats")
    press(page, "Cancel")
    expect(page.get_by_label("Keep chats")).to_have_value("off")
    page.get_by_role("switch", name="Quote past chats").uncheck()
    expect(page.locator("#toast")).to_have_text("Saved.")
    settings = ibid.run("config")
    assert (settings["chat-search"], settings["keep-chats"]) == (False, None)

    with page.expect_response("**/v1/projects/*"):
        page.get_by_role("combobox", name="photo-sync").select_option("isolated")
    go(page, "Search")
    expect(page.locator(".row")).to_have_count(6)
    page.get_by_label("Look from").select_option("photo-sync")
    expect(page.locator(".row h2")).to_have_text(["Uploader keeps timing out"])


def test_exports_are_downloaded(page: Page, ibid: Ibid) -> None:
    ibid.run("remember", "I drink oolong")
    go(page, "Settings")
    with page.expect_download() as chats:
        press(page, "Export chats")
    assert len(chats.value.path().read_bytes().splitlines()) == ibid.run("status")["messages"]
    with page.expect_download() as memories:
        press(page, "Export memories")
    with zipfile.ZipFile(memories.value.path()) as archive:
        assert any(b"I drink oolong" in archive.read(name) for name in archive.namelist())


def test_markup_stays_text(page: Page, ibid: Ibid) -> None:
    def assert_inert() -> None:
        expect(page.locator("body :is(img, script, iframe, #injected, [href^=javascript])")).to_have_count(0)
        assert page.evaluate("window.ran") is None

    links = "[click](javascript:window.ran=1) ![picture](/picture.png)\n\n<iframe src='/health'></iframe>"
    ibid.add_chat("markup", MARKUP, [f"zeppelin {MARKUP}", links])
    ibid.run("remember", f"I like {MARKUP}", "--topic", "<script>")

    hit = search(page, "zeppelin")
    expect(hit.locator("h2")).to_have_text(MARKUP)
    expect(hit.locator(".excerpt")).to_contain_text(MARKUP)
    assert_inert()

    hit.click()
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    expect(page.locator(".prose")).to_contain_text([MARKUP, "<iframe src='/health'></iframe>"])
    assert_inert()

    go(page, "Memory")
    page.locator("summary").click()
    for part in [".words", ".quotes", ".versions"]:
        expect(page.locator(part)).to_contain_text(MARKUP)
    assert_inert()


def test_a_missing_token_a_wrong_one_and_a_stopped_server_are_explained(
    context: BrowserContext, server: Server
) -> None:
    page = context.new_page()
    origin = server.url.split("#")[0]
    page.goto(origin)
    expect(page.get_by_role("alert")).to_contain_text("This tab needs its link")
    page.goto(f"{origin}#token=wrong")
    expect(page.get_by_role("alert")).to_contain_text("This link no longer works")
    page.goto(server.url)
    expect(page.locator(".row")).to_have_count(7)
    expect(page.get_by_label("Look from")).to_be_visible()
    expect(page.locator('#filters option[value="photo-sync"]')).to_be_attached()
    server.stop()
    page.get_by_role("searchbox").fill("bread")
    expect(page.get_by_role("alert")).to_contain_text("ibid has stopped")
