// Memory: the summary by topic, and the lists behind it.

import { call } from "./api.js";
import { button, searchBox } from "./controls.js";
import { all, fill, h, setTitle } from "./dom.js";
import { editMemory } from "./editor.js";
import { counted } from "./format.js";
import { empty, note } from "./notices.js";
import { panel } from "./panel.js";
import { address, amendAddress } from "./route.js";
import { viewpoint } from "./session.js";
import { statement } from "./statement.js";
import { said } from "./text.js";

/** @import { Memory, Settings, Summary, Topic } from "./types.js" */

/** @type {{name: string, label: string, holds: (memory: Memory) => boolean, advice: string}[]} */
const SHELVES = [
  {
    name: "",
    label: "Summary",
    holds: () => true,
    advice: "A dream reads your chats and keeps what lasts. You can also add a memory yourself.",
  },
  { name: "all", label: "All", holds: () => true, advice: "Add a memory, or let a dream read your chats." },
  {
    name: "suggested",
    label: "Suggested",
    holds: ({ status }) => status === "suggested",
    advice: "What is likely but not sure waits here, unused. Pin or edit one to accept it.",
  },
  {
    name: "muted",
    label: "Muted",
    holds: ({ status }) => status === "muted",
    advice: "Mute a memory to keep it from your assistant without erasing it.",
  },
  {
    name: "past",
    label: "Past",
    holds: ({ status }) => status === "superseded" || status === "elapsed",
    advice: "When a fact changes or a plan’s date passes, the old memory is kept here.",
  },
];

/**
 * Keeps the order in which topics first occur.
 * @param {Memory[]} memories
 * @returns {Topic[]}
 */
function byTopic(memories) {
  return [...Map.groupBy(memories, ({ topic }) => topic)].map(([topic, memories]) => ({ topic, memories }));
}

/** @type {import("./types.js").View} */
export async function memoryView(root, params, signal) {
  setTitle("Memory");
  const shelf = SHELVES.find(({ name }) => name === params.get("show")) ?? SHELVES[0];
  let only = params.get("id");
  const list = h("div", { class: "results" });

  const load = panel(list, signal, async (signal) => {
    const query = box.value.trim();
    amendAddress("memory", { show: shelf.name, q: query, id: only });
    if (only) return topics(byTopic([await call("GET", `memories/${encodeURIComponent(only)}`, { signal })]));
    if (!query && shelf === SHELVES[0]) return summary(await call("GET", "summary", { signal }));
    /** @type {{memories: Memory[]}} */
    const { memories } = await call("GET", "memories", { query: { all: true, query }, signal });
    const shown = memories.filter(shelf.holds);
    if (shown.length > 0) return topics(byTopic(shown));
    return [query ? empty("No such memory", "Try other words, or look under All.") : empty("None here", shelf.advice)];
  });
  const search = () => {
    only = null;
    return load();
  };
  const prompt = "Find a memory";
  const box = searchBox({ value: params.get("q"), placeholder: prompt, "aria-label": prompt }, search, signal);

  /**
   * Loads the list again, and keeps the user's place in it.
   * @param {string | null} id The memory to open, or null if it is gone.
   */
  async function changed(id) {
    const place = all(list, "details").findIndex((details) => details.contains(document.activeElement));
    if (only) only = id;
    await load();
    const shown = all(list, "details");
    const same = shown.find((details) => details.id === `memory-${id}`);
    same?.setAttribute("open", "");
    (same ?? shown[place] ?? shown[place - 1])?.querySelector("summary")?.focus();
  }

  /** @param {Topic[]} groups */
  function topics(groups) {
    return groups.map(({ topic, memories }) => {
      const statements = memories.map((memory) => statement(memory, changed, memory.id === only));
      return h("section", { class: "topic" }, said("h2", topic), h("div", {}, statements));
    });
  }

  /** @param {Summary} known */
  function summary({ topics: groups, background, prose = [] }) {
    const rest = h(
      "a",
      { href: address("memory", { show: "all" }) },
      counted(background, "more memory", "more memories"),
    );
    const footer = background > 0 && h("p", { class: "note" }, rest, " in the background.");
    const toDreams = h("a", { href: address("dreams") }, "Go to Dreams");
    if (groups.length === 0) return [empty("Nothing in the summary yet", shelf.advice, toDreams), footer];
    const paragraphs = prose.map(({ heading, text }) =>
      h("section", { class: "topic written" }, said("h2", heading), said("p", text)),
    );
    return [...paragraphs, ...topics(groups), footer];
  }

  const paused = h("div");
  async function sayIfPaused() {
    /** @type {Settings} */
    const settings = await call("GET", "settings", { signal });
    fill(paused, !settings.memory && note("Memory is paused, so none is used or made. Switch it on in Settings."));
  }

  const tabs = SHELVES.map(({ name, label }) =>
    h("a", { href: address("memory", { show: name }), "aria-current": name === shelf.name && !only && "true" }, label),
  );
  const add = button("Add a memory", () => editMemory(null, changed), { class: "primary" });
  const lede = `What your assistant is told about ${viewpoint() || "you"}, and the words that it rests on.`;
  fill(
    root,
    h("header", { class: "heading" }, h("h1", {}, "Memory"), add, said("p", lede)),
    h("div", { class: "toolbar" }, h("nav", { class: "tabs", "aria-label": "Memories" }, tabs), box),
    paused,
    list,
  );
  await Promise.all([load(), sayIfPaused()]);
}
