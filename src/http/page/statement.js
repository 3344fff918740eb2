// One memory, which opens to its quotes, its history and what can be done with it.

import { call } from "./api.js";
import { button, confirmed } from "./controls.js";
import { fill, h } from "./dom.js";
import { editMemory } from "./editor.js";
import { day, facts, minute, tags } from "./format.js";
import { explain, note, toast } from "./notices.js";
import { address } from "./route.js";
import { said } from "./text.js";

/** @import { Evidence, Memory, Version } from "./types.js" */
/** @typedef {(id: string | null) => Promise<void>} OnChange Takes null once the memory is erased. */

/** @param {Memory} memory */
function path(memory) {
  return `memories/${encodeURIComponent(memory.id)}`;
}

/** @param {Evidence} evidence */
function quote({ quote, cite, chat_id, time }) {
  const source =
    chat_id === "memory" ? "Saved directly" : h("a", { href: address("chat", { at: cite }) }, "Open the chat");
  return h("li", {}, said("blockquote", quote), facts(day(time), source));
}

/**
 * @param {Memory} memory
 * @param {OnChange} changed
 */
function actions(memory, changed) {
  /** @type {(label: string, body: object, done: string) => HTMLElement} */
  const patch = (label, body, done) =>
    button(label, async () => {
      await call("PATCH", path(memory), { body });
      toast(done);
      await changed(memory.id);
    });
  const forget = async () => {
    const warning = h("p", {}, "It is erased for good, with its history. The chats that it came from stay.");
    if (!(await confirmed("Forget this memory?", "Forget", said("blockquote", memory.text), warning))) return;
    await call("DELETE", path(memory));
    toast("Forgotten.");
    await changed(null);
  };
  return h(
    "div",
    { class: "actions" },
    button("Edit", () => editMemory(memory, changed)),
    memory.pin === "pinned" ? patch("Unpin", { pin: "auto" }, "Unpinned.") : patch("Pin", { pin: "pinned" }, "Pinned."),
    memory.pin === "lowered"
      ? patch("Raise", { pin: "auto" }, "Its priority is automatic again.")
      : patch("Lower", { pin: "lowered" }, "Moved to the background. It is listed under All."),
    memory.status === "muted"
      ? patch("Unmute", { muted: false }, "Unmuted.")
      : patch("Mute", { muted: true }, "Muted. It is listed under Muted."),
    button("Forget", forget, { class: "warning" }),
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
    .map(({ version, time, reason, text, status }) => {
      const restore = async () => {
        await call("POST", `${path(memory)}/restore`, { body: { version } });
        toast(`Restored version ${version}.`);
        await changed(memory.id);
      };
      const restorer =
        version < memory.version &&
        button("Restore", restore, { class: "quiet", "aria-label": `Restore version ${version}` });
      const about = facts(`Version ${version}`, minute(time), reason, status !== "current" && status);
      return h("li", {}, h("div", {}, said("p", text), about), restorer);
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
    memory.superseded_by && h("a", { href: address("memory", { id: memory.superseded_by }) }, "See what replaced it");
  return h(
    "div",
    { class: "inside" },
    actions(memory, changed),
    h("h3", {}, "Rests on"),
    h("ul", { class: "quotes" }, memory.evidence.map(quote)),
    h("h3", {}, "History"),
    past,
    facts(memory.kind, `origin: ${memory.origin}`, h("code", {}, memory.id), successor),
  );
}

/**
 * @param {Memory} memory
 * @param {OnChange} changed
 * @param {boolean} isOpen
 */
export function statement(memory, changed, isOpen) {
  const labels = tags(
    memory.status !== "current" && memory.status,
    memory.pin !== "auto" ? memory.pin : memory.background && memory.status === "current" && "background",
    memory.sensitive && "sensitive",
    memory.attributed_to === "assistant" && "from the assistant",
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
