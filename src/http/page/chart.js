// The hits over time, as bars. A bar narrows the search to its period.

import { button } from "./controls.js";
import { h, svg } from "./dom.js";
import { counted, LOCALE } from "./format.js";

const MOST_BARS = 48;
const FEWEST_BARS = 12;
const HEIGHT = 32;

/** @typedef {{start: (date: Date, ahead: number) => Date, label: Intl.DateTimeFormatOptions}} Unit */

/** @type {Unit[]} The finest first. `start` gives the start of a date's period, or of one so many ahead. */
const UNITS = [
  {
    start: (date, ahead) => new Date(date.getFullYear(), date.getMonth(), date.getDate() + ahead),
    label: { dateStyle: "medium" },
  },
  {
    start: (date, ahead) => new Date(date.getFullYear(), date.getMonth(), date.getDate() - date.getDay() + 7 * ahead),
    label: { dateStyle: "medium" },
  },
  {
    start: (date, ahead) => new Date(date.getFullYear(), date.getMonth() + ahead),
    label: { month: "short", year: "numeric" },
  },
  { start: (date, ahead) => new Date(date.getFullYear() + ahead, 0), label: { year: "numeric" } },
];

/** @param {Date} date */
function isoDay(date) {
  return [date.getFullYear(), date.getMonth() + 1, date.getDate()].map((n) => String(n).padStart(2, "0")).join("-");
}

/**
 * Null if the hits have no dates to compare.
 * @param {import("./types.js").Hit[]} hits
 * @param {(after: string, before: string) => void} narrow
 */
export function chart(hits, narrow) {
  const times = hits.map((hit) => Date.parse(hit.time ?? "")).filter(Number.isFinite);
  if (times.length < 2) return null;
  const [first, last] = [new Date(Math.min(...times)), new Date(Math.max(...times))];
  const unit = UNITS.find(({ start }) => start(first, MOST_BARS) > last);
  if (!unit) return null;

  /** @type {{from: Date, to: Date, count: number}[]} */
  const periods = [];
  for (let back = 0; back < FEWEST_BARS || unit.start(last, 1 - back) > first; back++) {
    const [from, to] = [unit.start(last, -back), unit.start(last, 1 - back)];
    periods.unshift({ from, to, count: times.filter((time) => +from <= time && time < +to).length });
  }

  const format = new Intl.DateTimeFormat(LOCALE, unit.label);
  const most = Math.max(...periods.map(({ count }) => count));
  const bars = periods.map(({ from, to, count }) => {
    if (count === 0) return h("span");
    const label = `${format.formatRange(from, +to - 1)}: ${counted(count, "passage")}`;
    const bar = button("", () => narrow(isoDay(from), isoDay(to)), { title: label, "aria-label": label });
    const height = Math.max(3, (HEIGHT * count) / most);
    bar.append(svg("svg", { height: HEIGHT }, svg("rect", { y: HEIGHT - height, width: "100%", height, rx: 1.5 })));
    return bar;
  });
  const ends = [periods[0].from, last].map((date) => h("span", {}, format.format(date)));
  const attributes = { class: "chart", "aria-label": "These passages over time" };
  return h("figure", attributes, h("div", { class: "bars" }, bars), h("figcaption", {}, ends));
}
