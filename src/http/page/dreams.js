// Dreams: running one, and what each one changed.

import { call } from "./api.js";
import { button, confirmed } from "./controls.js";
import { all, fill, h, setTitle } from "./dom.js";
import { counted, facts, minute, tags } from "./format.js";
import { empty, note, toast } from "./notices.js";
import { panel } from "./panel.js";
import { address } from "./route.js";
import { said } from "./text.js";

/** @import { Change, Dream, DreamReport } from "./types.js" */

const CHANGES_AT_ONCE = 50;
/** @type {Record<string, string | undefined>} */
const SIGNS = { added: "+", superseded: "−", withdrawn: "−" };

/** @param {Change[]} changes */
function tally(changes) {
  const groups = [...Map.groupBy(changes, ({ action }) => action)];
  return groups.map(([action, { length }]) => `${length} ${action}`).join(", ") || "no change";
}

/**
 * @param {Change} change
 * @param {boolean} isInForce Only then is there a memory to open.
 */
function changeRow({ action, id, text, reason, quotes }, isInForce) {
  const isLinked = isInForce && id && action !== "withdrawn";
  const words = isLinked ? said("a", text, { href: address("memory", { id }) }) : said("span", text);
  const news = quotes.filter((quote) => !text.startsWith(quote.trim())).map((quote) => said("blockquote", quote));
  const sign = h("span", { class: "sign", "aria-hidden": "true" }, SIGNS[action] ?? "~");
  return h("li", { "data-action": action }, sign, h("div", {}, words, news, facts(action, reason)));
}

/**
 * @param {Change[]} changes
 * @param {boolean} isInForce
 */
function diff(changes, isInForce) {
  const list = h("ul", { class: "diff" });
  const more = button("Show more", showMore, { class: "more" });
  function showMore() {
    const next = changes.slice(list.children.length, list.children.length + CHANGES_AT_ONCE);
    list.append(...next.map((change) => changeRow(change, isInForce)));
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
    const effect =
      "What it added is withdrawn and what it changed is put back, except where you have acted since. " +
      "Its chats are not read again until you rebuild.";
    if (!(await confirmed(`Undo dream ${id}?`, "Undo", h("p", {}, effect)))) return;
    await call("POST", `dreams/${id}/undo`);
    toast(`Dream ${id} is undone.`);
    await load();
    all(document, `#dream-${id} summary`)[0]?.focus();
  }
  const name = h("span", {}, h("b", {}, `Dream ${id}`), tally(changes), tags(undone && "undone"));
  const summary = h("summary", { "data-item": true }, name, minute(time));
  const details = h("details", { id: `dream-${id}`, class: "dream", "data-undone": undone }, summary);
  const bar = h("div", { class: "toolbar" }, facts(`Dreamer: ${dreamer}`), !undone && button("Undo this dream", undo));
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
  const read = `${isPreview ? "Preview, with nothing saved. A dream would read" : "Read"} ${counted(chats, "chat")}`;
  const sentences = [
    chats === 0 && changes.length === 0 ? "There are no new chats to read." : `${read}: ${tally(changes)}.`,
    withheld > 0 && `Withheld ${counted(withheld, "statement")}: sensitive, or forgotten before.`,
    pending > 0 && `${counted(pending, "chat")} left for a later dream.`,
  ];
  return [note(sentences.filter(Boolean).join(" ")), ...warnings.map(note), isPreview && diff(changes, false)];
}

/** @type {import("./types.js").View} */
export async function dreamsView(root, _params, signal) {
  setTitle("Dreams");
  const log = h("div", { class: "results" });
  const report = h("div", { role: "status" });

  /** @type {() => Promise<void>} */
  const load = panel(log, signal, async (signal) => {
    /** @type {{dreams: Dream[]}} */
    const { dreams } = await call("GET", "dreams", { signal });
    if (dreams.length === 0) return [empty("No dreams yet", "Choose Dream now, or Preview to see what it would keep.")];
    return dreams.toSorted((a, b) => b.id - a.id).map((dream, place) => dreamEntry(dream, place === 0, afterUndo));
  });

  function afterUndo() {
    fill(report);
    return load();
  }

  /** @param {{dry_run?: boolean, rebuild?: boolean}} body */
  async function run(body) {
    fill(report, note("Dreaming… A long history takes a few minutes."));
    try {
      fill(report, outcome(await call("POST", "dreams", { body }), body.dry_run ?? false));
    } catch (error) {
      fill(report);
      throw error;
    }
    await load();
  }

  async function rebuild() {
    const effect =
      "What dreams made is withdrawn, and every chat is read again. What you wrote, edited, muted or pinned stays.";
    if (await confirmed("Rebuild the memory?", "Rebuild", h("p", {}, effect))) await run({ rebuild: true });
  }

  const actions = h(
    "div",
    { class: "actions" },
    button("Rebuild", rebuild),
    button("Preview", () => run({ dry_run: true })),
    button("Dream now", () => run({}), { class: "primary" }),
  );
  const lede = h("p", {}, "A dream reads your new chats and brings the memory up to date. Each can be undone.");
  fill(root, h("header", { class: "heading" }, h("h1", {}, "Dreams"), actions, lede), report, log);
  await load();
}
