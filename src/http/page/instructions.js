// The custom instructions, which stand in every pack exactly as they were written.

import { call } from "./api.js";
import { button, field } from "./controls.js";
import { confirmed, openForm } from "./dialogs.js";
import { h } from "./dom.js";
import { note, toast } from "./notices.js";
import { viewpoint } from "./session.js";
import { language, said } from "./text.js";
import { t } from "./words.js";

/** @import { Memory } from "./types.js" */

/**
 * @param {string} project Empty for the account's.
 * @param {Memory | undefined} old
 * @param {() => unknown} changed
 */
export function editInstructions(project, old, changed) {
  const words = old?.statement ?? "";
  const attributes = { rows: 10, placeholder: t("instructions.example"), "data-lines": true, ...language(words) };
  const text = h("textarea", attributes, words);

  async function save() {
    const erases = old && !text.value.trim();
    const loss = erases && h("p", {}, t("instructions.loss", { n: [...words].length, versions: old.version }));
    if (loss && !(await confirmed(t("instructions.erase"), t("erase"), loss))) return false;
    await call("PUT", "instructions", { body: { text: text.value }, from: project });
    toast(t(erases ? "instructions.erased" : "saved"));
    return changed;
  }

  const heading = project ? t("instructions.ofProject", { project }) : t("instructions.ofAccount");
  openForm(heading, t("save"), save, field(t("instructions"), text));
}

/**
 * This viewpoint's own, and inside a project the account's that apply there too.
 * @param {() => unknown} changed
 * @param {AbortSignal} signal
 */
export async function instructions(changed, signal) {
  /** @type {{instructions: Memory[]}} */
  const { instructions } = await call("GET", "instructions", { signal });
  const here = viewpoint();
  const sections = [...new Set([here, ...instructions.map(({ project }) => project ?? "")])].map((project) => {
    const own = instructions.find((memory) => (memory.project ?? "") === project);
    const words = own
      ? said("p", own.statement, { class: "exact" })
      : h("p", { class: "facts" }, t("instructions.none"));
    const edit = () => editInstructions(project, own, changed);
    const editor = project === here && button(t("instructions.edit"), edit, { "data-item": true, "data-key": "e" });
    const content = h("div", { class: "instructions" }, words, editor);
    return h("section", { class: "topic" }, said("h2", project || t("account")), content);
  });
  return [note(t("instructions.about")), ...sections];
}
