// Modal dialogs: a question, and a form that never drops what was typed.

import { button, isComposing } from "./controls.js";
import { fill, h } from "./dom.js";
import { explain } from "./reasons.js";
import { t } from "./words.js";

/** @import { Child } from "./dom.js" */

/**
 * Opens a dialog, which leaves the document when it closes.
 * @param {string} heading
 * @param {(Child | Child[])[]} children
 */
export function openDialog(heading, ...children) {
  const dialog = h("dialog", { "aria-label": heading }, h("h2", {}, heading), ...children);
  const leave = () => dialog.dispatchEvent(new Event("cancel", { cancelable: true })) && dialog.close();
  addEventListener("hashchange", leave);
  dialog.addEventListener("close", () => {
    removeEventListener("hashchange", leave);
    dialog.remove();
  });
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * Asks before something that cannot be taken back. Cancel has the focus.
 * @param {string} question
 * @param {string} verb
 * @param {Child[]} details
 * @returns {Promise<boolean>}
 */
export function confirmed(question, verb, ...details) {
  const cancel = button(t("cancel"), () => dialog.close(), { autofocus: true });
  const agree = button(verb, () => dialog.close("yes"), { class: "danger" });
  const dialog = openDialog(question, details, h("div", { class: "actions" }, cancel, agree));
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes")));
}

/**
 * Enter saves, but in a text area with `data-lines` it takes Ctrl too. If `save` fails, the form stays and says why.
 * @param {string} heading
 * @param {string} verb
 * @param {() => Promise<(() => unknown) | false | undefined>} save Gives what to do once it has closed, or false to stay.
 * @param {Child[]} fields
 */
export function openForm(heading, verb, save, ...fields) {
  const problem = h("p", { class: "problem", role: "alert" });
  const saver = button(verb, submit, { class: "primary" });
  const actions = h(
    "div",
    { class: "actions" },
    button(t("cancel"), () => dialog.close()),
    saver,
  );
  const dialog = openDialog(heading, fields, problem, actions);
  const typed = () =>
    JSON.stringify(
      [...dialog.querySelectorAll("input"), ...dialog.querySelectorAll("textarea")].map(({ value }) => value),
    );
  const untouched = typed();

  async function submit() {
    const afterwards = await save().catch((error) => {
      fill(problem, explain(error));
      return false;
    });
    if (afterwards === false) return;
    dialog.close();
    if (typeof afterwards === "function") await afterwards();
  }

  /** @param {Event} event */
  async function askFirst(event) {
    if (typed() === untouched) return;
    event.preventDefault();
    if (await confirmed(t("discard.question"), t("discard"), h("p", {}, t("discard.effect")))) dialog.close();
  }

  /** @param {Event} event */
  const holdTab = (event) => typed() !== untouched && event.preventDefault();
  addEventListener("beforeunload", holdTab);
  dialog.addEventListener("close", () => removeEventListener("beforeunload", holdTab));
  dialog.addEventListener("cancel", askFirst);
  dialog.addEventListener("keydown", (event) => {
    if (isComposing(event) || !(event.target instanceof HTMLElement)) return;
    // A browser lets only every other Esc be refused in `cancel`.
    if (event.key === "Escape") askFirst(event);
    const isForField =
      event.shiftKey || (event.target.matches("button, [data-lines]") && !event.ctrlKey && !event.metaKey);
    if (event.key !== "Enter" || isForField) return;
    event.preventDefault();
    saver.click();
  });
}
