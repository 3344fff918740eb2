// The matches over time, as bars. A bar narrows the list to exactly what it counts.

import { button } from "./controls.js";
import { h, svg } from "./dom.js";
import { LOCALE, t } from "./words.js";

/** In pixels, with its gap: wide enough for a finger. */
const NARROWEST_BAR = 28;
const FEWEST_BARS = 10;
const HEIGHT = 36;

/** @typedef {{start: (date: Date, ahead: number) => Date, label: Intl.DateTimeFormatOptions}} Unit */
/** @typedef {[from: number, until: number]} Span In seconds since 1970. */

/** @type {(days: number) => Unit} */
const inDays = (days) => ({
  start: (date, ahead) =>
    new Date(date.getFullYear(), date.getMonth(), date.getDate() - (date.getDay() % days) + days * ahead),
  label: { dateStyle: "medium" },
});

/** @type {(months: number) => Unit} */
const inMonths = (months) => ({
  start: (date, ahead) =>
    new Date(2000, (Math.floor(((date.getFullYear() - 2000) * 12 + date.getMonth()) / months) + ahead) * months),
  label: months < 12 ? { month: "short", year: "numeric" } : { year: "numeric" },
});

/** The finest first. `start` gives the start of a date's period, or of one so many ahead. */
const UNITS = [inDays(1), inDays(7), ...[1, 3, 6, 12, 24, 60, 120, 1200].map(inMonths)];

/**
 * Null if the matches have no dates.
 * @param {[second: number, count: number][]} times The earliest first.
 * @param {number} width In pixels.
 * @param {(count: number) => string} counted
 * @param {(span: Span) => void} narrow
 */
export function chart(times, width, counted, narrow) {
  if (times.length === 0) return null;
  const [first, last] = [times[0], times[times.length - 1]].map(([second]) => new Date(second * 1000));
  const mostBars = Math.max(2, Math.floor(width / NARROWEST_BAR));
  const unit = UNITS.find(({ start }) => start(first, mostBars) > last);
  if (!unit) return null;

  /** @type {{from: Date, to: Date, count: number}[]} */
  const periods = [];
  for (let back = 0; back < Math.min(FEWEST_BARS, mostBars) || unit.start(last, 1 - back) > first; back++) {
    const [from, to] = [unit.start(last, -back), unit.start(last, 1 - back)];
    const within = times.filter(([second]) => +from <= second * 1000 && second * 1000 < +to);
    periods.unshift({ from, to, count: within.reduce((sum, [, count]) => sum + count, 0) });
  }

  const format = new Intl.DateTimeFormat(LOCALE, unit.label);
  const most = Math.max(...periods.map(({ count }) => count));
  const bars = periods.map(({ from, to, count }) => {
    if (count === 0) return h("span");
    const label = `${format.formatRange(from, +to - 1)}: ${counted(count)}`;
    const bar = button("", () => narrow([+from / 1000, +to / 1000]), { title: label, "aria-label": label });
    const height = Math.max(3, (HEIGHT * count) / most);
    bar.append(svg("svg", { height: HEIGHT }, svg("rect", { y: HEIGHT - height, width: "100%", height, rx: 1.5 })));
    return bar;
  });
  const ends = [periods[0].from, last].map((date) => h("span", {}, format.format(date)));
  const attributes = { class: "chart", "aria-label": t("search.chart") };
  return h("figure", attributes, h("div", { class: "bars" }, bars), h("figcaption", {}, ends));
}
