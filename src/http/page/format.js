// Dates, counts and small labels.

import { h } from "./dom.js";
import { said } from "./text.js";

/** The page's own words are English, so its dates are too, in the user's variety if there is one. */
export const LOCALE = navigator.languages.find((tag) => /^en(-[A-Z]{2})?$/.test(tag)) ?? "en";

const DAY = new Intl.DateTimeFormat(LOCALE, { dateStyle: "medium" });
const MINUTE = new Intl.DateTimeFormat(LOCALE, { dateStyle: "medium", timeStyle: "short" });

/**
 * @param {string | null} time
 * @param {Intl.DateTimeFormat} format
 */
function timeElement(time, format) {
  const date = new Date(time ?? Number.NaN);
  if (Number.isNaN(date.getTime())) return h("span", {}, "Undated");
  return h("time", { datetime: time, title: MINUTE.format(date) }, format.format(date));
}

/** @param {string | null} time */
export function day(time) {
  return timeElement(time, DAY);
}

/** @param {string | null} time */
export function minute(time) {
  return timeElement(time, MINUTE);
}

/**
 * @param {number} count
 * @param {string} one
 */
export function counted(count, one, many = `${one}s`) {
  return `${count.toLocaleString(LOCALE)} ${count === 1 ? one : many}`;
}

/** @param {import("./types.js").Message} message */
export function speaker(message) {
  return message.speaker ?? { user: "You", assistant: "Assistant", tool: "Tool" }[message.role] ?? message.role;
}

/** @param {(string | false | null | undefined)[]} labels */
export function tags(...labels) {
  return labels.flatMap((label) => (label ? [" ", said("span", label, { class: "tag" })] : []));
}

/**
 * A quiet line of facts, with dots between them.
 * @param {import("./dom.js").Child[]} parts
 */
export function facts(...parts) {
  const given = parts.filter(Boolean).map((part) => (typeof part === "string" ? said("span", part) : part));
  return h(
    "p",
    { class: "facts" },
    given.flatMap((part, index) => (index ? [" · ", part] : [part])),
  );
}
