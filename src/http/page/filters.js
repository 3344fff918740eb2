// The filters under the search box. Their names are those of the API and of the address.

import { button, field, select } from "./controls.js";
import { h } from "./dom.js";

/** @type {Record<string, [value: string, label: string][]>} */
const CHOICES = {
  source: [["", "Any"]],
  project: [["", "Any"]],
  role: [
    ["", "Anyone"],
    ["user", "You"],
    ["assistant", "Assistant"],
    ["tool", "Tool"],
  ],
  mode: [
    ["", "Both ways"],
    ["keyword", "By words"],
    ["vector", "By meaning"],
  ],
  by: [
    ["", "Every passage"],
    ["chat", "One per chat"],
  ],
};

const LABELS = {
  after: "From",
  before: "Before",
  source: "Source",
  project: "Project",
  role: "Said by",
  mode: "Match",
  by: "Show",
};

export class Filters {
  /** @type {Record<string, HTMLInputElement | HTMLSelectElement>} */
  #controls = {};
  #onChange;

  /**
   * @param {URLSearchParams} params
   * @param {() => void} onChange
   */
  constructor(params, onChange) {
    this.#onChange = onChange;
    const fields = Object.entries(LABELS).map(([name, label]) => {
      const value = params.get(name) ?? "";
      const choices = CHOICES[name];
      this.#controls[name] = choices ? select(choices, value) : h("input", { type: "date", value, max: "9999-12-31" });
      return field(label, this.#controls[name]);
    });
    const clear = button("Clear filters", () => this.#clear());
    this.element = h("div", { id: "filters", class: "filters" }, fields, clear);
    this.element.addEventListener("change", () => this.#changed());
    this.toggle = button("", () => this.#show(Boolean(this.element.hidden)), {
      class: "quiet",
      "aria-controls": "filters",
    });
    this.#show(this.areSet());
    this.#label();
  }

  /** Those that are set. */
  values() {
    const entries = Object.entries(this.#controls).map(([name, control]) => [name, control.value]);
    return /** @type {Record<string, string>} */ (Object.fromEntries(entries.filter(([, value]) => value)));
  }

  areSet() {
    return Object.keys(this.values()).length > 0;
  }

  /**
   * Adds the choices that depend on the store.
   * @param {"source" | "project"} name
   * @param {string[]} values
   */
  offer(name, values) {
    const control = this.#controls[name];
    for (const value of values) if (value !== control.value) control.append(h("option", { value }, value));
  }

  /**
   * @param {string} after
   * @param {string} before
   */
  setPeriod(after, before) {
    this.#controls.after.value = after;
    this.#controls.before.value = before;
    this.#show(true);
    this.#controls.after.focus();
    this.#changed();
  }

  #clear() {
    for (const control of Object.values(this.#controls)) control.value = "";
    this.#changed();
  }

  /** @param {boolean} isShown */
  #show(isShown) {
    this.element.hidden = !isShown;
    this.toggle.ariaExpanded = String(isShown);
  }

  #label() {
    this.toggle.textContent = this.areSet() ? `Filters (${Object.keys(this.values()).length})` : "Filters";
  }

  #changed() {
    this.#label();
    this.#onChange();
  }
}
