// One memory, which opens to its quotes, its history and what can be done with it.

import { call } from "./api.js";
import { button } from "./controls.js";
import { confirmed } from "./dialogs.js";
import { fill, h } from "./dom.js";
import { editMemory } from "./editor.js";
import { day, facts, minute, sourceName, tags } from "./format.js";
import { editInstructions } from "./instructions.js";
import { note, toast } from "./notices.js";
import { explain, reason } from "./reasons.js";
import { address } from "./route.js";
import { said } from "./text.js";
import { named, t } from "./words.js";

/** @import { Evidence, Memory, Version } from "./types.js" */
/** @import { Key } from "./words.js" */
/** @typedef {(id: string | null) => Promise<void>} OnChange Takes null once the memory is erased. */

/** @param {Memory} memory */
function path(memory) {
  return `memories/${encodeURIComponent(memory.id)}`;
}

/**
 * @param {Evidence} evidence
 * @param {string} [shown] Words that stand just above it, and need not be repeated.
 */
export function quote({ quote, cite, chat_id, time }, shown) {
  const link = h("a", { href: address("chat", { at: cite }) }, t("memory.openChat"));
  const words = quote.trim() !== shown && said("blockquote", quote, { class: "exact" });
  return h("li", {}, words, facts(day(time), chat_id === "memory" ? t("memory.savedDirectly") : link));
}

/**
 * A button that changes a memory, and says what that did.
 * @param {Memory} memory
 * @param {OnChange} changed
 * @returns {(label: Key, body: object, done: Key) => HTMLElement}
 */
export function changer(memory, changed) {
  return (label, body, done) =>
    button(t(label), async () => {
      await call("PATCH", path(memory), { body });
      toast(t(done));
      await changed(memory.id);
    });
}

/**
 * @param {Memory} memory
 * @param {OnChange} changed
 */
function actions(memory, changed) {
  const patch = changer(memory, changed);
  const forget = async () => {
    const loss = h("p", {}, t("memory.loss", { versions: memory.version, quotes: memory.evidence.length }));
    if (!(await confirmed(t("memory.forget"), t("forget"), said("blockquote", memory.text), loss))) return;
    await call("DELETE", path(memory));
    toast(t("memory.forgotten"));
    await changed(null);
  };
  const edit = () =>
    memory.origin === "instructions"
      ? editInstructions(memory.project ?? "", memory, () => changed(null))
      : editMemory(memory, changed);
  return h(
    "div",
    { class: "actions" },
    button(t("edit"), edit),
    memory.pin === "pinned"
      ? patch("memory.unpin", { pin: "auto" }, "memory.automatic")
      : patch("memory.pin", { pin: "pinned" }, "memory.pinned"),
    memory.pin === "lowered"
      ? patch("memory.raise", { pin: "auto" }, "memory.automatic")
      : patch("memory.lower", { pin: "lowered" }, "memory.lowered"),
    memory.status === "muted"
      ? patch("memory.unmute", { muted: false }, "memory.unmuted")
      : patch("memory.mute", { muted: true }, "memory.muted"),
    button(t("forget"), forget, { class: "warning" }),
  );
}

/**
 * @param {Memory} memory
 * @param {OnChange} changed
 */
async function versionsOf(memory, changed) {
  /** @type {{versions: Version[]}} */
  const { versions } = await call("GET", `${path(memory)}/history`);
  const rows = versions
    .toSorted((a, b) => b.version - a.version)
    .map(({ version: n, time, reason: why, text, status }) => {
      const restore = async () => {
        await call("POST", `${path(memory)}/restore`, { body: { version: n } });
        toast(t("memory.restored", { n }));
        await changed(memory.id);
      };
      const restorer =
        n < memory.version &&
        button(t("memory.restore"), restore, { class: "quiet", "aria-label": t("memory.restoreVersion", { n }) });
      const state = status !== "current" && named("status", status);
      const about = facts(t("memory.version", { n }), minute(time), reason(why), state);
      return h("li", {}, h("div", {}, said("p", text, { class: "exact" }), about), restorer);
    });
  return h("ol", { class: "versions" }, rows);
}

/**
 * @param {Memory} memory
 * @param {OnChange} changed
 */
function inside(memory, changed) {
  const past = h("div");
  versionsOf(memory, changed)
    .catch((error) => note(explain(error)))
    .then((versions) => fill(past, versions));
  const successor =
    memory.superseded_by && h("a", { href: address("memory", { id: memory.superseded_by }) }, t("memory.successor"));
  return h(
    "div",
    { class: "inside" },
    actions(memory, changed),
    h("h3", {}, t("memory.restsOn")),
    h("ul", { class: "quotes" }, ...memory.evidence.map((evidence) => quote(evidence))),
    h("h3", {}, t("memory.history")),
    past,
    facts(named("kind", memory.kind), named("origin", sourceName(memory.origin)), successor),
  );
}

/**
 * @param {Memory} memory
 * @param {OnChange} changed
 * @param {boolean} isOpen
 */
export function statement(memory, changed, isOpen) {
  const isBehind = memory.background && memory.status === "current";
  const labels = tags(
    memory.status !== "current" && named("status", memory.status),
    memory.pin !== "auto" ? named("pin", memory.pin) : isBehind && t("pin.background"),
    memory.sensitive && t("memory.sensitive"),
    memory.attributed_to === "assistant" && t("memory.byAssistant"),
    memory.project,
  );
  const words = h("span", {}, said("span", memory.text, { class: "words" }), labels);
  const summary = h("summary", { "data-item": true }, words, day(memory.said));
  const details = h(
    "details",
    { id: `memory-${memory.id}`, class: "statement", "data-status": memory.status },
    summary,
  );
  details.addEventListener("toggle", () => details.append(inside(memory, changed)), { once: true });
  details.open = isOpen;
  return details;
}
