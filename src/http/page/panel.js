// A part of a view that is loaded again and again, and shows only the latest answer.

import { fill } from "./dom.js";
import { failure } from "./notices.js";

/**
 * @param {HTMLElement} element
 * @param {AbortSignal} viewSignal
 * @param {(signal: AbortSignal) => Promise<import("./dom.js").Child[]>} load
 * @returns {() => Promise<void>} Loads it, and abandons the load before.
 */
export function panel(element, viewSignal, load) {
  let latest = new AbortController();
  return async () => {
    if (viewSignal.aborted) return;
    latest.abort();
    latest = new AbortController();
    const signal = AbortSignal.any([viewSignal, latest.signal]);
    element.ariaBusy = "true";
    const children = await load(signal).catch((error) => [failure(error)]);
    if (signal.aborted) return;
    fill(element, children);
    element.ariaBusy = null;
  };
}
