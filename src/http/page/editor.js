// The dialog that adds or edits a memory.

import { call } from "./api.js";
import { field } from "./controls.js";
import { openForm } from "./dialogs.js";
import { h } from "./dom.js";
import { toast } from "./notices.js";
import { language } from "./text.js";
import { named, t } from "./words.js";

/** @import { Memory, Saved } from "./types.js" */

const KINDS = ["profile", "preference", "instruction", "fact", "plan"];

/** @param {Saved} saved */
function outcome({ statement, joined, replaced = [] }) {
  const sentences = replaced.map(({ text }) => t("editor.replaced", { text }));
  if (joined !== undefined)
    sentences.unshift(t(joined === statement ? "editor.joined" : "editor.reworded", { text: joined }));
  return sentences.join(" ") || t("editor.added");
}

/**
 * @param {Memory | null} memory Null for a new one.
 * @param {import("./statement.js").OnChange} changed
 */
export function editMemory(memory, changed) {
  const before = {
    text: memory?.statement ?? "",
    topic: named("topic", memory?.topic ?? ""),
    kind: named("kind", memory?.kind ?? ""),
  };
  const text = h("textarea", { rows: 4, placeholder: t("editor.example"), ...language(before.text) }, before.text);
  const topic = h("input", { value: before.topic, placeholder: t("editor.automatic") });
  const kind = h("input", { value: before.kind, placeholder: t("editor.automatic"), list: "kinds" });

  /** @type {(control: {value: string}, old: string) => string | undefined} */
  const ifChanged = ({ value }, old) => (value.trim() && value.trim() !== old ? value.trim() : undefined);

  async function save() {
    if (!text.value.trim()) throw new Error(t("editor.empty"));
    const newKind = ifChanged(kind, before.kind);
    const body = {
      text: ifChanged(text, before.text),
      topic: ifChanged(topic, before.topic),
      kind: KINDS.find((known) => named("kind", known) === newKind) ?? newKind,
    };
    if (!memory) {
      /** @type {Saved} */
      const saved = await call("POST", "memories", { body });
      toast(outcome(saved), 15_000);
      return () => changed(saved.id);
    }
    const [path, isSuggestion] = [`memories/${encodeURIComponent(memory.id)}`, memory.status === "suggested"];
    const isChanged = Object.values(body).some(Boolean);
    if (!isChanged && !isSuggestion) return;
    /** @type {Memory} */
    const { id } = await (isChanged ? call("PATCH", path, { body }) : call("POST", `${path}/accept`));
    toast(t(isSuggestion ? "review.accepted" : "saved"));
    return () => changed(id);
  }

  openForm(
    t(memory ? "editor.edit" : "memory.add"),
    t("save"),
    save,
    field(t("editor.statement"), text),
    h("div", { class: "pair" }, field(t("editor.topic"), topic), field(t("editor.kind"), kind)),
    h("datalist", { id: "kinds" }, ...KINDS.map((value) => h("option", { value: named("kind", value) }))),
  );
  text.setSelectionRange(text.value.length, text.value.length);
}
