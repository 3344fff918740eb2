// Search: the box, and under it the hits or the recent chats.

import { call } from "./api.js";
import { chart } from "./chart.js";
import { button, searchBox } from "./controls.js";
import { all, fill, h, setTitle } from "./dom.js";
import { Filters } from "./filters.js";
import { counted } from "./format.js";
import { empty, note } from "./notices.js";
import { panel } from "./panel.js";
import { amendAddress } from "./route.js";
import { chatRow, hitRow } from "./rows.js";
import { language } from "./text.js";

/** @import { Chat, Project, Results, Status } from "./types.js" */

const STEP = 20;
const MOST_HITS = 100;
const MOST_CHATS = 500;

/** @param {boolean} isFiltered */
function noChats(isFiltered) {
  if (isFiltered) return empty("No chats pass these filters", "Widen the dates, or clear the filters.");
  return empty(
    "No chats here yet",
    "Bring in an export from ChatGPT or Claude with `ibid import export.zip`, or your coding agents’ histories " +
      "with `ibid sync`. Then reload this page.",
  );
}

/** @param {Results} results */
function caveats({ hits, weak, pending, warnings = [] }) {
  return [
    weak && hits.length > 0 && note("Nothing matches closely. These are the nearest passages."),
    pending > 0 &&
      note(`${counted(pending, "passage")} can be found only by their words until \`ibid embed\` has run.`),
    ...warnings.map(note),
  ];
}

/** @type {import("./types.js").View} */
export async function searchView(root, params, signal) {
  let limit = Math.min(Math.max(Number.parseInt(params.get("n") ?? "", 10) || STEP, STEP), MOST_CHATS);
  const results = h("div", { class: "results" });
  const count = h("p", { class: "count", role: "status" });

  const load = panel(results, signal, (signal) => {
    const query = box.value.trim();
    box.lang = language(query).lang;
    setTitle(query || "Search");
    amendAddress("search", { q: query, ...filters.values(), n: limit > STEP ? limit : null });
    return query ? hits(query, signal) : recentChats(signal);
  });
  const search = () => {
    limit = STEP;
    return load();
  };
  const more = () => button("Show more", showMore, { class: "more" });
  const filters = new Filters(params, search);
  const prompt = "Search your chats";
  const box = searchBox({ value: params.get("q"), placeholder: prompt, "aria-label": prompt }, search, signal);

  async function showMore() {
    const shown = all(results, "[data-item]").length;
    limit += STEP;
    await load();
    all(results, "[data-item]")[shown]?.focus();
  }

  /**
   * @param {string} query
   * @param {AbortSignal} signal
   */
  async function hits(query, signal) {
    const body = { query, closest: true, limit: Math.min(limit, MOST_HITS), ...filters.values() };
    /** @type {Results} */
    const found = await call("POST", "search", { body, signal });
    fill(count, found.hits.length > 0 ? counted(found.hits.length, "passage") : "No passages");
    const advice = filters.areSet() ? "Try other words, or clear the filters." : "Try other words, or drop the quotes.";
    return [
      chart(found.hits, (after, before) => filters.setPeriod(after, before)),
      ...caveats(found),
      found.hits.length > 0 ? h("ol", { class: "rows" }, found.hits.map(hitRow)) : empty("Nothing found", advice),
      found.hits.length === limit && limit < MOST_HITS && more(),
    ];
  }

  /** @param {AbortSignal} signal */
  async function recentChats(signal) {
    const { after, before, source, project } = filters.values();
    /** @type {{chats: Chat[]}} */
    const { chats } = await call("GET", "chats", { query: { after, before, source, project, limit }, signal });
    fill(count, chats.length > 0 && "Recent chats");
    return [
      chats.length > 0 ? h("ol", { class: "rows" }, chats.map(chatRow)) : noChats(filters.areSet()),
      chats.length === limit && limit < MOST_CHATS && more(),
    ];
  }

  async function offerFilters() {
    /** @type {[Status, {projects: Project[]}]} */
    const [status, { projects }] = await Promise.all([
      call("GET", "status", { signal }),
      call("GET", "projects", { signal }),
    ]);
    filters.offer("source", Object.keys(status.sources));
    filters.offer(
      "project",
      projects.map(({ name }) => name),
    );
  }

  fill(
    root,
    h("h1", { class: "unseen" }, "Search"),
    h("search", { class: "query" }, box, h("kbd", { "aria-hidden": "true" }, "/")),
    h("div", { class: "toolbar" }, count, filters.toggle),
    filters.element,
    results,
  );
  // On a phone, the keyboard would cover the results.
  if (matchMedia("(hover: hover)").matches && document.activeElement?.id === "view") box.focus();
  box.setSelectionRange(box.value.length, box.value.length);
  await Promise.all([load(), offerFilters()]);
}
