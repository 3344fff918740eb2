// Search: the box, and under it the hits or the recent chats.

import { call } from "./api.js";
import { chart } from "./chart.js";
import { button, searchBox } from "./controls.js";
import { clock } from "./days.js";
import { all, fill, h, setTitle } from "./dom.js";
import { Filters } from "./filters.js";
import { days } from "./format.js";
import { welcome } from "./importing.js";
import { embedPending, imports } from "./imports.js";
import { empty, note, warning } from "./notices.js";
import { panel } from "./panel.js";
import { BATCH, recent } from "./recent.js";
import { amendAddress } from "./route.js";
import { chatRow, hitRow } from "./rows.js";
import { language } from "./text.js";
import { t } from "./words.js";

/** @import { Holdings, Matches, Project } from "./types.js" */
/** @import { Span } from "./chart.js" */

const FIRST = 20;
const STEP = 50;
/** With whatever brackets or quotation marks it was copied in. */
const CITATION = /^[^\p{L}\p{N}]*(\w{12}:\d+-\d+)[^\p{L}\p{N}]*$/u;

/**
 * Says what the list holds in all, however much of it is on show.
 * @param {Matches} found
 * @param {(count: number) => string} counted
 */
function total({ total, with_words }, counted) {
  if (total === 0) return t("search.none");
  if (with_words === 0) return t("search.closest", { count: counted(total) });
  const count = counted(with_words);
  return total > with_words ? t("search.mixed", { count, n: total - with_words }) : t("search.exact", { count });
}

/** @param {Matches} found */
function caveats({ hits, weak, pending, warnings = [] }) {
  const finish = !imports.embedding && button(t("embed.finish"), embedPending, { class: "quiet" });
  return [
    weak && hits.length > 0 && note(t("search.weak")),
    pending > 0 && note(t("search.pending", { n: pending }), finish),
    ...warnings.filter((text) => !/nothing is embedded yet|^no message is cited/.test(text)).map(warning),
  ];
}

/** @type {import("./types.js").View} */
export async function searchView(root, params, signal) {
  let limit = Math.max(Number.parseInt(params.get("n") ?? "", 10) || FIRST, FIRST);
  /** @type {Span | undefined} The period of the bar that was chosen. */
  let span = parseSpan(params.get("bar"));
  const results = h("div", { class: "results" });
  const count = h("p", { class: "count", role: "status" });

  /** @param {boolean} [isStep] Back is to undo it. */
  function keepAddress(isStep) {
    const query = { q: box.value.trim(), ...filters.values(), bar: span?.join("_"), n: limit > FIRST ? limit : null };
    amendAddress("search", { ...query, list: params.get("list") }, isStep);
  }

  const load = panel(results, signal, (signal) => {
    const query = box.value.trim();
    box.lang = language(query).lang;
    setTitle(query || t("nav.search"));
    keepAddress();
    return query ? hits(query, signal) : recentChats(signal);
  });

  /**
   * @param {boolean} [isStep]
   * @param {Span} [within]
   */
  function search(isStep, within) {
    [limit, span] = [FIRST, within];
    keepAddress(isStep);
    return load();
  }

  const more = () => button(t("showMore"), showMore, { class: "more" });
  const filters = new Filters(params, search);
  const prompt = t("search.prompt");
  let searched = params.get("q") ?? "";
  const onTyped = () => {
    const kept = box.value.trim() === searched ? span : undefined;
    searched = box.value.trim();
    return search(false, kept);
  };
  const box = searchBox({ value: searched, placeholder: prompt, "aria-label": prompt }, onTyped, signal);

  async function showMore() {
    const shown = all(results, "[data-item]").length;
    limit += STEP;
    await load();
    all(results, "[data-item]")[shown]?.focus();
  }

  /** @param {Span | undefined} bar A week may reach past the month that was chosen before it. */
  async function narrow(bar) {
    await search(true, bar && span ? [Math.max(bar[0], span[0]), Math.min(bar[1], span[1])] : bar);
    all(results, ".period, .bars button")[0]?.focus();
  }

  /**
   * @param {string} typed
   * @param {AbortSignal} signal
   */
  async function hits(typed, signal) {
    const [, cite] = CITATION.exec(typed) ?? [];
    const asked = { query: cite ?? typed, now: clock(), ...filters.request() };
    /** @type {(offset: number) => Promise<Matches>} */
    const batch = (offset) => {
      const body = { ...asked, closest: offset === 0, limit: Math.min(limit - offset, BATCH) };
      return call("POST", "matches", { query: { offset, from: span?.[0], until: span?.[1] }, body, signal });
    };
    const found = await batch(0);
    for (let offset = BATCH; offset < Math.min(limit, found.total); offset += BATCH) {
      found.hits.push(...(await batch(offset)).hits);
    }
    const counted = (/** @type {number} */ n) => t(filters.values().by ? "count.chats" : "count.passages", { n });
    fill(count, cite && found.total > 0 ? t("search.cited") : total(found, counted));
    const advice = t(cite ? "error.notFoundAdvice" : filters.areSet() ? "search.tryFilters" : "search.tryWords");
    const attributes = { class: "period", title: t("search.anyTime") };
    return [
      span && button(`${days(span[0] * 1000, span[1] * 1000 - 1)} ✕`, () => narrow(undefined), attributes),
      found.with_words > 1 && chart(found.times, results.clientWidth, counted, narrow),
      ...caveats(found),
      found.total > 0 ? h("ol", { class: "rows" }, found.hits.map(hitRow)) : empty(t("search.nothing"), advice),
      limit < found.total && more(),
    ];
  }

  /** @param {AbortSignal} signal */
  async function recentChats(signal) {
    const list = await recent(filters.request(), params.get("list"), limit, signal);
    fill(count, list.chats.length > 0 && t(list.kind === "chat" ? "search.recent" : "search.recentOthers"));
    if (list.chats.length > 0)
      return [list.tabs, h("ol", { class: "rows" }, list.chats.map(chatRow)), list.more && more()];
    return [list.tabs, filters.areSet() ? empty(t("search.noChats"), t("search.widen")) : welcome()];
  }

  async function offerFilters() {
    /** @type {[Holdings, {projects: Project[]}]} */
    const [{ sources }, { projects }] = await Promise.all([
      call("GET", "export", { signal }),
      call("GET", "projects", { signal }),
    ]);
    filters.offer("source", Object.keys(sources));
    filters.offer(
      "project",
      projects.map(({ name }) => name),
    );
  }

  // The list stays as it is while the user is in it.
  const refresh = () => results.contains(document.activeElement?.closest(".rows") ?? null) || load();
  imports.addEventListener("stored", () => Promise.allSettled([refresh(), offerFilters()]), { signal });
  matchMedia("(width < 44rem)").addEventListener("change", refresh, { signal });
  fill(
    root,
    h("h1", { class: "unseen" }, t("nav.search")),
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

/**
 * @param {string | null} text
 * @returns {Span | undefined}
 */
function parseSpan(text) {
  const [, from, until] = /^(-?\d{1,12})_(-?\d{1,12})$/.exec(text ?? "") ?? [];
  return Number(from) < Number(until) ? [Number(from), Number(until)] : undefined;
}
