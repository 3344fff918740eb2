// Buttons and fields.

import { all, h } from "./dom.js";
import { complain } from "./notices.js";

/** @import { Attributes } from "./dom.js" */

const TYPING_PAUSE = 160;

/**
 * Runs its action one at a time, and reports a failure. It is never `disabled`, which would drop the focus.
 * @param {string} label
 * @param {() => unknown} action
 * @param {Attributes} attributes
 */
export function button(label, action, attributes = {}) {
  const element = h("button", { type: "button", ...attributes }, label);
  element.addEventListener("click", async () => {
    if (element.ariaDisabled) return;
    element.ariaDisabled = "true";
    try {
      await action();
    } catch (error) {
      complain(error);
    } finally {
      element.ariaDisabled = null;
    }
  });
  return element;
}

/**
 * @param {[value: string, label: string][]} options
 * @param {string} chosen
 * @param {Attributes} attributes
 */
export function select(options, chosen, attributes = {}) {
  // A value from the address stays visible, even if the store no longer has it.
  const shown = options.some(([value]) => value === chosen) ? options : [...options, [chosen, chosen]];
  const choices = shown.map(([value, label]) => h("option", { value, selected: value === chosen }, label));
  return h("select", attributes, choices);
}

/**
 * @param {string} label
 * @param {HTMLElement} control
 */
export function field(label, control) {
  control.setAttribute("aria-label", label);
  return h("label", { class: "field" }, h("span", {}, label), control);
}

/**
 * Whether a key belongs to an input method. Safari ends the composition first, and tells only by the code 229.
 * @param {KeyboardEvent} event
 */
export function isComposing(event) {
  return event.isComposing || event.keyCode === 229;
}

/**
 * A box that searches when typing pauses. Enter searches at once, and moves to the first result.
 * @param {Attributes} attributes
 * @param {() => Promise<void>} search
 * @param {AbortSignal} signal
 */
export function searchBox(attributes, search, signal) {
  const box = h("input", { type: "search", autocomplete: "off", spellcheck: "false", dir: "auto", ...attributes });
  let timer = 0;
  const soon = () => {
    clearTimeout(timer);
    timer = setTimeout(search, TYPING_PAUSE);
  };
  box.addEventListener("input", (event) => {
    // Unconverted pinyin and lone jamo are not the query. A whole Korean syllable is: the last one stays in
    // composition until the next key.
    const isUnfinished = event instanceof InputEvent && event.isComposing && !/^[가-힣]+$/.test(event.data ?? "");
    if (isUnfinished) clearTimeout(timer);
    else soon();
  });
  box.addEventListener("compositionend", soon);
  box.addEventListener("keydown", async (event) => {
    if (event.key !== "Enter" || isComposing(event)) return;
    clearTimeout(timer);
    const query = box.value;
    await search();
    if (!signal.aborted && box.value === query) all(document, "[data-item]")[0]?.focus();
  });
  signal.addEventListener("abort", () => clearTimeout(timer));
  return box;
}
