// What a chat with a coding agent came to.

import { h } from "./dom.js";
import { gist } from "./excerpt.js";
import { address } from "./route.js";
import { said } from "./text.js";
import { t } from "./words.js";

/** @import { Quotation } from "./types.js" */

/** @type {(quotation: Quotation, words: HTMLElement) => HTMLElement} */
const linked = ({ cite }, words) => h("a", { href: address("chat", { at: cite }) }, words);

/**
 * Null for any other chat, whose ending says little.
 * @param {import("./types.js").ChatRecord} record
 * @param {string | undefined} folder
 */
export function record({ asked, outcome, files, branch, left_open }, folder) {
  if (!folder && !branch && files.length === 0) return null;
  const quoted = (/** @type {Quotation} */ quotation) => linked(quotation, gist(quotation.text, "gist"));
  const code = (/** @type {string | null | undefined} */ text) => (text ? [h("code", {}, text), " "] : []);
  /** @type {[import("./words.js").Key, (HTMLElement | string)[]][]} */
  const parts = [
    ["record.asked", asked ? [linked(asked, said("p", asked.text))] : []],
    ["record.outcome", outcome.map(quoted)],
    ["record.open", left_open.map(quoted)],
    ["record.files", files.flatMap(code)],
    ["record.branch", code(branch)],
    ["record.folder", code(folder)],
  ];
  const given = parts.filter(([, content]) => content.length > 0);
  const rows = given.flatMap(([key, content]) => [h("dt", { class: "margin" }, t(key)), h("dd", {}, content)]);
  return h("dl", { class: "record", "aria-label": t("record") }, rows);
}
