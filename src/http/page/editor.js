// The dialog that adds or edits a memory.

import { call } from "./api.js";
import { button, field, isComposing, openDialog } from "./controls.js";
import { fill, h } from "./dom.js";
import { explain, toast } from "./notices.js";
import { language, withCommands } from "./text.js";

/** @import { Memory } from "./types.js" */

const KINDS = ["profile", "preference", "instruction", "fact", "plan"];

/**
 * @param {Memory | null} memory Null for a new one.
 * @param {import("./statement.js").OnChange} changed
 */
export function editMemory(memory, changed) {
  const before = { text: memory?.statement ?? "", topic: memory?.topic ?? "", kind: memory?.kind ?? "" };
  const text = h("textarea", { rows: 4, placeholder: "I am vegetarian", ...language(before.text) }, before.text);
  const topic = h("input", { value: before.topic, placeholder: "Automatic" });
  const kind = h("input", { value: before.kind, placeholder: "Automatic", list: "kinds" });
  const problem = h("p", { class: "problem", role: "alert" });

  /** @type {(control: {value: string}, old: string) => string | undefined} */
  const ifChanged = ({ value }, old) => (value.trim() && value.trim() !== old ? value.trim() : undefined);

  async function save() {
    if (!text.value.trim()) return fill(problem, "Write the statement first.");
    const body = {
      text: ifChanged(text, before.text),
      topic: ifChanged(topic, before.topic),
      kind: ifChanged(kind, before.kind),
    };
    if (!Object.values(body).some(Boolean)) return dialog.close();
    try {
      /** @type {Memory} */
      const saved = memory
        ? await call("PATCH", `memories/${encodeURIComponent(memory.id)}`, { body })
        : await call("POST", "memories", { body });
      dialog.close();
      toast("Saved.");
      await changed(saved.id);
    } catch (error) {
      // The dialog stays open, so that what was typed is not lost.
      fill(problem, withCommands(explain(error)));
    }
  }

  const saver = button("Save", save, { class: "primary" });
  const dialog = openDialog(
    memory ? "Edit this memory" : "Add a memory",
    field("Statement", text),
    h("div", { class: "pair" }, field("Topic", topic), field("Kind", kind)),
    h("datalist", { id: "kinds" }, ...KINDS.map((value) => h("option", { value }))),
    problem,
    h(
      "div",
      { class: "actions" },
      button("Cancel", () => dialog.close()),
      saver,
    ),
  );
  text.setSelectionRange(text.value.length, text.value.length);
  dialog.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || isComposing(event) || event.target instanceof HTMLButtonElement)
      return;
    event.preventDefault();
    saver.click();
  });
}
