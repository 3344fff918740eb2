// Erases chats or messages, after a preview of all that would go.

import { call } from "./api.js";
import { confirmed } from "./dialogs.js";
import { h } from "./dom.js";
import { toast } from "./notices.js";
import { address } from "./route.js";
import { said } from "./text.js";
import { amounts, t } from "./words.js";

/** @import { Chat, ForgetReport } from "./types.js" */

const LISTED = 8;

/**
 * @param {string} heading
 * @param {HTMLElement[]} items
 */
function listed(heading, items) {
  if (items.length === 0) return null;
  const shown = items.slice(0, LISTED).map((item) => h("li", {}, item));
  const rest = items.length > LISTED && h("li", {}, t("andMore", { n: items.length - LISTED }));
  return h("section", { class: "listed" }, h("h3", {}, heading), h("ul", {}, shown, rest));
}

/** @param {import("./types.js").Loss} loss */
export function lossOf({ messages, chats, memories }) {
  return amounts(["count.messages", messages], ["count.wholeChats", chats], ["count.memories", memories]);
}

/** @param {ForgetReport} report */
function preview(report) {
  const titles = (/** @type {Chat[]} */ chats) => chats.map(({ title }) => said("span", title || t("chat.untitled")));
  const sentences = [
    report.copies > 0 && t("forget.copies", { n: report.copies }),
    report.titles > 0 && t("forget.titles", { n: report.titles }),
    report.memories_kept > 0 && t("forget.kept", { n: report.memories_kept }),
    report.set_aside.length > 0 && t("forget.setAside", { folders: report.set_aside.join(", ") }),
  ];
  return [
    h("p", {}, h("b", {}, t("forget.loss", { loss: lossOf({ ...report, memories: report.memories.length }) }))),
    listed(t("forget.wholeChats"), titles(report.erased_chats)),
    listed(t("forget.partsOf"), titles(report.trimmed_chats)),
    listed(
      t("forget.memories"),
      report.memories.map((memory) => said("span", memory)),
    ),
    listed(
      t("forget.quotedBy"),
      report.quoted_by.map((cite) => h("a", { href: address("chat", { at: cite }) }, cite)),
    ),
    ...sentences.map((sentence) => sentence && h("p", {}, sentence)),
    h("p", { class: "facts" }, t("forget.forGood")),
  ];
}

/**
 * Resolves to whether it was erased. It asks as the account, whose preview covers the whole store.
 * @param {object} what As `POST /v1/forget` takes it.
 * @param {string} question
 * @param {string} [words] Those of the one message that is to go.
 */
export async function forget(what, question, words) {
  /** @type {(confirm: boolean) => Promise<ForgetReport>} */
  const send = (confirm) => call("POST", "forget", { body: { ...what, confirm }, from: "" });
  const quoted = words && said("blockquote", words, { class: "excerpt exact" });
  if (!(await confirmed(question, t("forget"), quoted, ...preview(await send(false))))) return false;
  toast(t("forget.working"), 600_000);
  const report = await send(true);
  const loss = lossOf({ ...report, memories: report.memories.length });
  toast(t(report.purged ? "forget.done" : "forget.heldUp", { loss }), 8000);
  return true;
}
