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
 * Changes the address of the view on show.
 * @param {string} view
 * @param {import("./api.js").Query} query
 * @param {boolean} [isStep] Back undoes it, as it should a filter and should not a typed letter.
 */
export function amendAddress(view, query, isStep) {
  if (address(view, query) === location.hash) return;
  if (isStep) history.pushState(null, "", address(view, query));
  else history.replaceState(history.state, "", address(view, query));
}

/**
 * Shows another view in place of one that Back should not return to.
 * @param {string} view
 * @param {import("./api.js").Query} query
 */
export function goInstead(view, query = {}) {
  history.replaceState(null, "", address(view, query));
  reload();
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
