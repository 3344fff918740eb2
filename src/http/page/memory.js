// Memory: the summary by topic, and the lists behind it.

import { call } from "./api.js";
import { button, searchBox } from "./controls.js";
import { all, fill, h, setTitle } from "./dom.js";
import { editMemory } from "./editor.js";
import { hiddenMessages } from "./hidden.js";
import { instructions } from "./instructions.js";
import { empty, note } from "./notices.js";
import { panel } from "./panel.js";
import { review } from "./review.js";
import { address, amendAddress } from "./route.js";
import { viewpoint } from "./session.js";
import { pauseNote } from "./settings.js";
import { statement } from "./statement.js";
import { said } from "./text.js";
import { named, t } from "./words.js";

/** @import { Memory, Summary, Topic } from "./types.js" */

/** @type {Map<string, (memory: Memory) => boolean>} The tabs, each with the memories that it holds. */
const SHELVES = new Map([
  ["summary", () => true],
  ["all", () => true],
  ["suggested", (/** @type {Memory} */ { status }) => status === "suggested"],
  ["muted", ({ status }) => status === "muted"],
  ["past", ({ status }) => status === "superseded" || status === "elapsed"],
  ["instructions", ({ origin }) => origin === "instructions"],
]);

/**
 * Keeps the order in which topics first occur.
 * @param {Memory[]} memories
 * @returns {Topic[]}
 */
function byTopic(memories) {
  return [...Map.groupBy(memories, ({ topic }) => topic)].map(([topic, memories]) => ({ topic, memories }));
}

/** @param {string} shelf */
function shelfAddress(shelf) {
  return address("memory", { show: shelf === "summary" ? null : shelf });
}

/** @type {import("./types.js").View} */
export async function memoryView(root, params, signal) {
  setTitle(t("nav.memory"));
  const [shelf, holds] = [...SHELVES].find(([name]) => name === params.get("show")) ?? [...SHELVES][0];
  const advice = named("shelf", `${shelf}.advice`);
  let only = params.get("id");
  const list = h("div", { class: "results" });
  const waiting = h("span", { class: "badge" });

  /** @type {(query?: string, signal?: AbortSignal) => Promise<{memories: Memory[]}>} */
  const find = (query, signal) => call("GET", "memories", { query: { all: true, query }, signal });

  async function countSuggestions() {
    const count = (await find("", signal)).memories.filter(({ status }) => status === "suggested").length;
    fill(waiting, count > 0 && String(count));
  }

  /** @type {() => Promise<void>} */
  const load = panel(list, signal, async (signal) => {
    const query = box.value.trim();
    amendAddress("memory", { show: params.get("show"), q: query, id: only });
    if (only) return topics(byTopic([await call("GET", `memories/${encodeURIComponent(only)}`, { signal })]));
    if (!query && shelf === "summary") return summary(await call("GET", "summary", { signal }));
    if (!query && shelf === "instructions") return instructions(load, signal);
    const shown = (await find(query, signal)).memories.filter(holds);
    if (shown.length > 0 && shelf === "suggested") return review(shown, countSuggestions);
    const hidden = !query && shelf === "muted" && (await hiddenMessages(load, signal));
    if (shown.length > 0 || hidden) return [...topics(byTopic(shown)), hidden];
    return [query ? empty(t("memory.noMatch"), t("memory.tryAll")) : empty(t("memory.none"), advice)];
  });
  const search = () => {
    only = null;
    return load();
  };
  const prompt = t("memory.find");
  const box = searchBox({ value: params.get("q"), placeholder: prompt, "aria-label": prompt }, search, signal);

  /**
   * Loads the list again, and keeps the user's place in it.
   * @param {string | null} id The memory to open, or null if it is gone.
   */
  async function changed(id) {
    const place = all(list, "details").findIndex((details) => details.contains(document.activeElement));
    if (only) only = id;
    await Promise.all([load(), countSuggestions()]);
    const shown = all(list, "details");
    const same = shown.find((details) => details.id === `memory-${id}`);
    same?.setAttribute("open", "");
    (same ?? shown[place] ?? shown[place - 1])?.querySelector("summary")?.focus();
  }

  /** @param {Topic[]} groups */
  function topics(groups) {
    return groups.map(({ topic, memories }) => {
      const statements = memories.map((memory) => statement(memory, changed, memory.id === only));
      return h("section", { class: "topic" }, said("h2", named("topic", topic)), h("div", {}, statements));
    });
  }

  /** @param {Summary} known */
  function summary({ topics: groups, background, prose = [] }) {
    const footer =
      background > 0 && note(h("a", { href: shelfAddress("all") }, t("memory.background", { n: background })));
    const toDreams = h("a", { href: address("dreams") }, t("memory.toDreams"));
    if (groups.length === 0) return [empty(t("memory.noSummary"), advice, toDreams), footer];
    const paragraphs = prose.map(({ heading, text }) =>
      h("section", { class: "topic written" }, said("h2", heading), said("p", text)),
    );
    return [...paragraphs, ...topics(groups), footer];
  }

  const tabs = [...SHELVES.keys()].map((name) => {
    const attributes = { href: shelfAddress(name), "aria-current": name === shelf && !only && "true" };
    return h("a", attributes, named("shelf", name), name === "suggested" && waiting);
  });
  const add = button(t("memory.add"), () => editMemory(null, changed), { class: "primary" });
  const lede = viewpoint() ? t("memory.ledeProject", { project: viewpoint() }) : t("memory.lede");
  const toolbar = h(
    "div",
    { class: "toolbar" },
    h("nav", { class: "tabs", "aria-label": t("memory.tabs") }, tabs),
    box,
  );
  fill(root, h("header", { class: "heading" }, h("h1", {}, t("nav.memory")), add, said("p", lede)), toolbar, list);
  const [paused] = await Promise.all([pauseNote("memory.paused", signal), load(), countSuggestions()]);
  if (paused) toolbar.after(paused);
  all(list, ".review [data-item]")[0]?.focus({ preventScroll: true });
}
