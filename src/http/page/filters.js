// The filters under the search box. Their names are those of the API and of the address.

import { button, field, select } from "./controls.js";
import { startOf } from "./days.js";
import { h } from "./dom.js";
import { sourceName } from "./format.js";
import { named, t } from "./words.js";

/** In the order of their fields, each with its choices besides the default. A date has none. */
const FILTERS = {
  after: null,
  before: null,
  kind: ["chat", "document", "mail", "event"],
  source: [],
  project: [],
  role: ["user", "assistant", "tool"],
  mode: ["keyword", "vector"],
  by: ["chat"],
};

export class Filters {
  /** @type {Record<string, HTMLInputElement | HTMLSelectElement>} */
  #controls = {};
  #onChange;
  /** @type {EventTarget | null} The date that is being typed. */
  #typed = null;
  #known = "";

  /**
   * @param {URLSearchParams} params
   * @param {(isStep: boolean) => void} onChange Back undoes a step. All the keys of one date make one.
   */
  constructor(params, onChange) {
    this.#onChange = onChange;
    const fields = Object.entries(FILTERS).map(([name, choices]) => {
      const value = params.get(name) ?? "";
      /** @type {[string, string][] | undefined} */
      const options = choices?.map((choice) => [choice, named(`filter.${name}`, choice)]);
      this.#controls[name] = options
        ? select([["", named(`filter.${name}`, "any")], ...options], value)
        : h("input", { type: "date", value, max: "9998-12-31" });
      return field(named("filter", name), this.#controls[name]);
    });
    const clear = button(
      t("filter.clear"),
      () => {
        for (const control of Object.values(this.#controls)) control.value = "";
        this.#changed(null);
      },
      { class: "quiet" },
    );
    this.element = h("div", { id: "filters", class: "filters" }, fields, clear);
    this.element.addEventListener("change", ({ target }) => this.#changed(target));
    this.element.addEventListener("focusout", () => (this.#typed = null));
    this.toggle = button("", () => this.#show(Boolean(this.element.hidden)), {
      class: "quiet",
      "aria-controls": "filters",
    });
    this.#show(this.areSet());
    this.#note();
  }

  /** Those that are set, as the address has them. */
  values() {
    const isSet = (/** @type {HTMLInputElement | HTMLSelectElement} */ { type, value }) =>
      type === "date" ? startOf(value) : value;
    const set = Object.entries(this.#controls).filter(([, control]) => isSet(control));
    return Object.fromEntries(set.map(([name, { value }]) => [name, value]));
  }

  /**
   * The same, as the API takes them.
   * @returns {Record<string, string | undefined>}
   */
  request() {
    const values = this.values();
    return { ...values, after: startOf(values.after), before: startOf(values.before) };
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
    const offered = [...control.querySelectorAll("option")].map(({ value }) => value);
    for (const value of values.filter((value) => !offered.includes(value))) {
      control.append(h("option", { value }, name === "source" ? sourceName(value) : value));
    }
  }

  /** @param {boolean} isShown */
  #show(isShown) {
    this.element.hidden = !isShown;
    this.toggle.ariaExpanded = String(isShown);
  }

  #note() {
    const n = Object.keys(this.values()).length;
    this.toggle.textContent = n > 0 ? t("filter.toggleSet", { n }) : t("filter.toggle");
    this.#known = JSON.stringify(this.values());
  }

  /** @param {EventTarget | null} control */
  #changed(control) {
    const isDate = control instanceof HTMLInputElement;
    const isHalfTyped = isDate && control.value !== "" && !startOf(control.value);
    if (isHalfTyped || JSON.stringify(this.values()) === this.#known) return;
    this.#note();
    this.#onChange(!isDate || control !== this.#typed);
    this.#typed = control;
  }
}
