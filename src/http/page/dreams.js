// Dreams: running one, and what each one changed.

import { call } from "./api.js";
import { button } from "./controls.js";
import { confirmed } from "./dialogs.js";
import { all, fill, h, setTitle } from "./dom.js";
import { facts, minute, tags } from "./format.js";
import { complain, empty, note, toast, warning } from "./notices.js";
import { panel } from "./panel.js";
import { reason } from "./reasons.js";
import { address } from "./route.js";
import { viewpoint } from "./session.js";
import { pauseNote } from "./settings.js";
import { said } from "./text.js";
import { named, t } from "./words.js";

/** @import { Change, Dream, DreamReport } from "./types.js" */

const CHANGES_AT_ONCE = 50;
/** @type {Record<string, string | undefined>} */
const SIGNS = { added: "+", suggested: "?", superseded: "−", withdrawn: "−" };
/** @type {Map<string, Promise<import("./dom.js").Child[]>>} The dreams under way, by viewpoint. They outlast the view. */
const running = new Map();

/** @param {Change[]} changes */
function tally(changes) {
  const groups = [...Map.groupBy(changes, ({ action }) => action)];
  const counts = groups.map(([action, { length: n }]) => t("dream.tally", { n, action: named("action", action) }));
  // A number stays on the line of its word.
  return counts.map((count) => count.replace(" ", "\u00a0")).join(t("comma")) || t("dream.noChange");
}

/**
 * @param {Change[]} changes
 * @param {boolean} isInForce Only then is there a memory to open.
 */
function diff(changes, isInForce) {
  const statements = new Map(changes.map(({ id, text }) => [id, text]));
  /** @param {Change} change */
  function changeRow({ action, id, text, reason: why, quotes }) {
    const isLinked = isInForce && id && action !== "withdrawn";
    const words = isLinked ? said("a", text, { href: address("memory", { id }) }) : said("span", text);
    const news = quotes.filter((quote) => !text.startsWith(quote.trim())).map((quote) => said("blockquote", quote));
    const sign = h("span", { class: "sign", "aria-hidden": "true" }, SIGNS[action] ?? "~");
    const about = facts(named("action", action), reason(why, statements, isInForce));
    return h("li", { "data-action": action }, sign, h("div", {}, words, news, about));
  }
  const list = h("ul", { class: "diff" });
  const more = button(t("showMore"), showMore, { class: "more" });
  function showMore() {
    list.append(...changes.slice(list.children.length, list.children.length + CHANGES_AT_ONCE).map(changeRow));
    more.hidden = list.children.length === changes.length;
  }
  showMore();
  return h("div", {}, list, more);
}

/**
 * @param {Dream} dream
 * @param {boolean} isOpen
 * @param {() => Promise<void>} load
 */
function dreamEntry({ id, time, dreamer, undone, changes }, isOpen, load) {
  async function undo() {
    const effect = h("p", {}, t("dream.undoEffect", { n: changes.length, tally: tally(changes) }));
    if (!(await confirmed(t("dream.undoQuestion", { n: id }), t("dream.undoVerb"), effect))) return;
    await call("POST", `dreams/${id}/undo`);
    toast(t("dream.undone", { n: id }));
    await load();
    all(document, `#dream-${id} summary`)[0]?.focus();
  }
  const title = h("b", {}, t("dream.title", { n: id }));
  const name = h("span", {}, title, tally(changes), tags(undone && t("dream.undoneTag")));
  const summary = h("summary", { "data-item": true }, name, minute(time));
  const details = h("details", { id: `dream-${id}`, class: "dream", "data-undone": undone }, summary);
  const by = facts(dreamer === "built-in" ? t("dream.builtIn") : t("dream.by", { dreamer }));
  const bar = h("div", { class: "toolbar" }, by, !undone && button(t("dream.undo"), undo));
  const showInside = () => details.append(h("div", { class: "inside" }, bar, diff(changes, !undone)));
  details.addEventListener("toggle", showInside, { once: true });
  details.open = isOpen;
  return details;
}

/**
 * @param {DreamReport} report
 * @param {boolean} isPreview
 */
function outcome({ chats, pending, withheld, changes, warnings }, isPreview) {
  const isIdle = chats === 0 && changes.length === 0;
  // A warning says why nothing was read.
  if (isIdle && warnings.length > 0) return warnings.map(warning);
  const read = t(isPreview ? "dream.wouldRead" : "dream.read", { n: chats, tally: tally(changes) });
  const suggests = !isPreview && changes.some(({ action }) => action === "suggested");
  const summary = note(
    isIdle ? t("dream.nothingNew") : read,
    withheld > 0 && t("dream.withheld", { n: withheld }),
    pending > 0 && t("dream.pending", { n: pending }),
    suggests && h("a", { href: address("memory", { show: "suggested" }) }, t("dream.review")),
  );
  return [summary, ...warnings.map(warning), isPreview && diff(changes, false)];
}

/** @type {import("./types.js").View} */
export async function dreamsView(root, _params, signal) {
  setTitle(t("nav.dreams"));
  const log = h("div", { class: "results" });
  const report = h("div", { role: "status" });

  /** @type {() => Promise<void>} */
  const load = panel(log, signal, async (signal) => {
    /** @type {{dreams: Dream[]}} */
    const { dreams } = await call("GET", "dreams", { signal });
    if (dreams.length === 0) return [empty(t("dream.none"), t("dream.noneAdvice"))];
    return dreams.toSorted((a, b) => b.id - a.id).map((dream, place) => dreamEntry(dream, place === 0, afterUndo));
  });

  function afterUndo() {
    fill(report);
    return load();
  }

  async function isPaused() {
    const paused = await pauseNote("dream.paused", signal);
    if (paused) fill(report, paused);
    return paused !== null;
  }

  /** @param {{dry_run?: boolean, rebuild?: boolean}} body */
  async function run(body) {
    const from = viewpoint();
    if ((await isPaused()) || running.has(from)) return;
    const dream = call("POST", "dreams", { body })
      .then((/** @type {DreamReport} */ result) => outcome(result, body.dry_run ?? false))
      .finally(() => running.delete(from));
    running.set(from, dream);
    await follow(dream);
  }

  /** @param {Promise<import("./dom.js").Child[]>} dream */
  async function follow(dream) {
    fill(report, note(t("dream.working"), h("progress")));
    try {
      fill(report, await dream);
    } catch (error) {
      fill(report);
      throw error;
    }
    await load();
  }

  async function rebuild() {
    if ((await isPaused()) || running.has(viewpoint())) return;
    /** @type {{memories: number}} */
    const { memories: n } = await call("GET", "dreams/rebuild");
    const effect = h("p", {}, t("dream.rebuildEffect", { n }));
    if (await confirmed(t("dream.rebuildQuestion"), t("dream.rebuild"), effect)) await run({ rebuild: true });
  }

  const actions = h(
    "div",
    { class: "actions" },
    button(t("dream.rebuild"), rebuild),
    button(t("dream.preview"), () => run({ dry_run: true })),
    button(t("dream.now"), () => run({}), { class: "primary" }),
  );
  const heading = h("header", { class: "heading" }, h("h1", {}, t("nav.dreams")), actions, h("p", {}, t("dream.lede")));
  fill(root, heading, report, log);
  const underWay = running.get(viewpoint());
  if (underWay) follow(underWay).catch(complain);
  await Promise.all([load(), isPaused()]);
}
