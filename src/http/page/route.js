// Addresses, such as #/search?q=bread, and the place that Back returns to.

import { queryString } from "./api.js";
import { all } from "./dom.js";

/**
 * @param {string} view
 * @param {import("./api.js").Query} query
 */
export function address(view, query = {}) {
  return `#/${view}${queryString(query)}`;
}

export function currentRoute() {
  const [, view = "", query = ""] = /^#\/(\w*)\??(.*)$/.exec(location.hash) ?? [];
  return { view, params: new URLSearchParams(query) };
}

/**
 * Changes the address without a step in the history, as typing should.
 * @param {string} view
 * @param {import("./api.js").Query} query
 */
export function amendAddress(view, query) {
  if (address(view, query) !== location.hash) history.replaceState(history.state, "", address(view, query));
}

/** Draws the current view again. */
export function reload() {
  dispatchEvent(new HashChangeEvent("hashchange"));
}

/** @param {Element} link The link by which the user leaves. */
export function rememberPlace(link) {
  const item = all(document, "[data-item]").findIndex((element) => element.parentElement?.contains(link));
  const open = all(document, "details[open][id]").map((element) => element.id);
  history.replaceState({ scroll: scrollY, item, open }, "");
}

export function returnToPlace() {
  /** @type {{scroll: number, item: number, open: string[]} | null} */
  const place = history.state;
  if (!place) return;
  for (const id of place.open) document.getElementById(id)?.setAttribute("open", "");
  all(document, "[data-item]")[place.item]?.focus({ preventScroll: true });
  scrollTo(0, place.scroll);
}
