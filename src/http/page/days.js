// Days are the browser's. The server may be in another time zone, so it is only ever sent instants.

import { access } from "./session.js";

/** @param {number} number */
function twoDigits(number) {
  return String(Math.trunc(number)).padStart(2, "0");
}

/** The present with the browser's offset, which "yesterday" in a query is read against. */
export function clock() {
  const now = new Date(access.now ?? Date.now());
  const east = -now.getTimezoneOffset();
  const local = new Date(+now + east * 60_000).toISOString().slice(0, 19);
  return `${local}${east < 0 ? "-" : "+"}${twoDigits(Math.abs(east) / 60)}:${twoDigits(Math.abs(east) % 60)}`;
}

/**
 * The instant at which a date field's day begins. A year that is still being typed, such as 0020, gives none.
 * @param {string | undefined} day
 */
export function startOf(day) {
  const start = new Date(`${day}T00:00`);
  return start.getFullYear() >= 1000 && start.getFullYear() < 9999 ? start.toISOString() : undefined;
}
