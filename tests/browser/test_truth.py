"""What the page counts, says and asks is true of the store."""

import re

from conftest import Ibid, Server, go, open_chat, press, search, visit
from playwright.sync_api import Browser, BrowserContext, Page, Route, expect


def add_otters(ibid: Ibid, count: int) -> None:
    times = [f"{2023 + n % 3}-{1 + n % 7:02}-{1 + n % 28:02}T12:00:00Z" for n in range(count)]
    ibid.add([{"chat_id": f"o{n}", "role": "user", "text": f"Otter {n}", "time": at} for n, at in enumerate(times)])


def test_the_count_and_the_bars_are_totals(page: Page, ibid: Ibid) -> None:
    add_otters(ibid, 232)
    search(page, "otter")
    expect(page.locator(".count")).to_have_text("232 passages with words of your search")
    labels = page.locator(".bars button").evaluate_all("bars => bars.map((bar) => bar.title)")
    counts = [int(re.findall(r": (\d+) passage", label)[0]) for label in labels]
    assert sum(counts) == 232

    page.locator(".bars button").first.click()
    expect(page.locator(".count")).to_contain_text(f"{counts[0]} passages")
    page.go_back()
    for shown in range(20, 232, 50):
        expect(page.locator(".row")).to_have_count(shown)
        press(page, "Show more")
    expect(page.locator(".row")).to_have_count(232)
    expect(page.get_by_role("button", name="Show more")).to_have_count(0)
    assert len(set(page.locator(".excerpt").all_inner_texts())) == 232


def test_a_phone_has_bars_for_a_finger_and_nothing_too_wide(browser: Browser, ibid: Ibid, server: Server) -> None:
    add_otters(ibid, 60)
    with (
        browser.new_context(viewport={"width": 360, "height": 700}, has_touch=True) as context,
        visit(context, server) as page,
    ):
        search(page, "otter")
        assert min(page.locator(".bars button").evaluate_all("bars => bars.map((bar) => bar.offsetWidth)")) >= 24
        for view in ["Ask", "Memory", "Dreams", "Import", "Settings", "Search"]:
            go(page, view)
            assert page.evaluate("document.documentElement.scrollWidth") <= 360, view


def test_days_are_the_browsers(browser: Browser, empty: Ibid) -> None:
    times = {"late": "2026-03-01T16:00:00Z", "early": "2026-03-01T14:00:00Z"}
    empty.add(
        [{"chat_id": name, "role": "user", "text": f"An otter, {name}.", "time": at} for name, at in times.items()]
    )
    with (
        empty.ui("--now=2026-03-03T03:00:00Z") as server,
        browser.new_context(locale="en-GB", timezone_id="Asia/Seoul") as context,
        visit(context, server) as page,
    ):
        search(page, "what did we talk about yesterday?")
        expect(page.locator(".row")).to_contain_text(["late"])
        expect(page.locator(".row")).to_have_count(1)
        search(page, "otter")
        page.get_by_role("button", name="2 Mar 2026: 1 passage").click()
        expect(page.locator(".excerpt")).to_have_text(["An otter, late."])
        press(page, "Filters")
        page.get_by_label("Before").fill("2026-03-02")
        expect(page.locator(".excerpt")).to_have_text(["An otter, early."])


def test_a_half_typed_year_is_no_error(page: Page) -> None:
    press(page, "Filters")
    page.get_by_label("From", exact=True).focus()
    page.keyboard.type("03032026", delay=60)
    expect(page).to_have_url(re.compile("after=2026-03-03"))
    expect(page.locator(".row").first).to_be_visible()
    page.go_back()
    expect(page.locator(".row")).to_have_count(7)


def test_adding_a_memory_says_what_it_joined_or_replaced(page: Page) -> None:
    go(page, "Memory")
    for text, outcome in [
        ("I live in Seoul.", "Saved as a new memory."),
        ("I live in Seoul.", "It joined the memory “I live in Seoul.”"),
        ("I moved to Busan.", "It replaced “I live in Seoul.”"),
    ]:
        press(page, "Add a memory")
        page.get_by_label("Statement").fill(text)
        press(page, "Save")
        expect(page.locator("#toast")).to_contain_text(outcome)
        expect(page.locator("details[open] .words")).to_have_text(text)
    page.get_by_role("link", name="Past").click()
    page.locator("summary", has_text="Seoul").click()
    expect(page.locator(".versions")).to_contain_text("replaced by a later memory")


def test_inside_a_project_the_menu_export_and_erasure_are_true(context: BrowserContext, ibid: Ibid) -> None:
    ibid.run("project", "set", "photo-sync", "--mode=isolated")
    with ibid.ui("--in=photo-sync") as server, visit(context, server) as page:
        expect(page.get_by_label("Look from")).to_have_value("photo-sync")
        go(page, "Settings")
        with page.expect_download() as export:
            press(page, "Export chats")
        lines = len(export.value.path().read_bytes().splitlines())
        expect(page.locator("main")).to_contain_text(f"{lines} messages in 1 chat,")

        page.get_by_label("Keep chats").select_option("30")
        expect(page.get_by_role("dialog")).to_contain_text("26 messages and 7 whole chats")
        press(page, "Cancel")
        page.get_by_label("Look from").select_option("")
        go(page, "Search")
        expect(page.locator(".row")).to_have_count(6)


def test_reopening_a_project_asks(page: Page, ibid: Ibid) -> None:
    ibid.run("project", "set", "photo-sync", "--mode=isolated")
    go(page, "Settings")
    mode = page.get_by_role("combobox", name="photo-sync")
    for answer, expected in [("Cancel", "isolated"), ("Change it", "open")]:
        mode.press("o")
        press(page.get_by_role("dialog"), answer)
        expect(mode).to_have_value(expected)
        expect(page.locator("#toast")).to_have_text("Saved." if expected == "open" else "")
        assert ibid.run("project", "list")["projects"][0]["mode"] == expected
        mode.blur()


def test_a_pause_is_named_and_ended_where_it_matters(page: Page, ibid: Ibid) -> None:
    go(page, "Settings")
    expect(page.locator(".setting", has_text="Keep sensitive topics")).to_contain_text("later chats only")
    page.get_by_role("switch", name="Use and make memories").uncheck()
    expect(page.locator("#toast")).to_have_text("Saved.")
    go(page, "Dreams")
    press(page, "Dream now")
    expect(page.locator("main [role=status]")).to_have_text("Memory is paused, so a dream reads nothing. Resume memory")
    press(page, "Resume memory")
    expect(page.get_by_text("Memory is paused")).to_have_count(0)
    assert ibid.run("config")["memory"] is True


def test_escape_does_not_discard_text_unasked(page: Page) -> None:
    go(page, "Memory")
    press(page, "Add a memory")
    page.get_by_label("Statement").press_sequentially("I keep bees")
    for _ in range(3):
        page.keyboard.press("Escape")
        expect(page.get_by_role("dialog", name="Discard what you typed?")).to_be_visible()
        page.keyboard.press("Escape")
        expect(page.locator("dialog")).to_have_count(1)
        expect(page.get_by_label("Statement")).to_have_value("I keep bees")
    page.keyboard.press("Escape")
    press(page, "Discard")
    expect(page.locator("dialog")).to_have_count(0)


def test_forgetting_a_message_shows_the_memories_that_go(page: Page, ibid: Ibid) -> None:
    ibid.run("add", "--chat=live", "I am vegetarian.")
    ibid.run("add", "--chat=live", "Which trains run on Sunday?")
    open_chat(page, "live")
    press(page.locator("article").first, "Forget")
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("This erases 1 message and 1 memory.")
    expect(dialog.locator(".listed", has_text="Memories")).to_contain_text("I am vegetarian.")
    press(dialog, "Forget")
    expect(page.locator(".prose")).to_have_text(["Which trains run on Sunday?"])
    assert ibid.run("memory", "list")["memories"] == []


def test_a_dream_is_still_under_way_after_a_look_at_another_view(page: Page) -> None:
    held: list[Route] = []
    go(page, "Dreams")
    expect(page.get_by_text("No dreams yet")).to_be_visible()
    page.route("**/v1/dreams*", lambda route: held.append(route), times=1)
    press(page, "Dream now")
    expect(page.get_by_text("Dreaming.")).to_be_visible()
    go(page, "Memory")
    go(page, "Dreams")
    expect(page.get_by_text("Dreaming.")).to_be_visible()
    held[0].continue_()
    expect(page.locator("main")).to_contain_text("Read 7 chats")
    expect(page.locator(".dream")).to_have_count(1)
