// The few lines of a passage that a row has room for.

import { h } from "./dom.js";
import { isMarkdown } from "./format.js";
import { highlighted, language } from "./text.js";

/** @import { ByteRange, Hit } from "./types.js" */

/** How many characters may stand before the first match, so that it shows in a row of a few lines. */
const LEAD = 90;
/**
 * Code, which stays as it is, and the signs of Markdown that can be nothing else. A passage is a fragment, and cannot
 * be parsed.
 */
const MARKUP = /`[^`\n]+`|(?<![\w)*/])(\*\*)(?=[^\s*])[^*\n]*[^\s*](\*\*)(?![\w*])|^ *(```\w*)$|^(#{2,6} )/dgm;

/**
 * Where a reply's markup stands, which is noise in a row.
 * @param {string} text
 * @returns {ByteRange[]}
 */
function markup(text) {
  const byte = (/** @type {number} */ at) => new TextEncoder().encode(text.slice(0, at)).length;
  const signs = [...text.matchAll(MARKUP)].flatMap(({ indices }) => indices?.slice(1) ?? []);
  return signs.flatMap((sign) => (sign ? [[byte(sign[0]), byte(sign[1])]] : []));
}

/**
 * Words of an assistant's, as one run of text.
 * @param {string} text
 * @param {string} className
 */
export function gist(text, className) {
  return h("p", { class: className, ...language(text) }, highlighted(text, 0, { matches: [], unseen: markup(text) }));
}

/** @param {Hit} hit */
export function excerpt(hit) {
  const { text, role, matches, closest } = hit;
  /** @type {ByteRange | undefined} */
  const passage = closest && [closest.start, closest.end];
  const runs = highlighted(text, 0, { matches, passage, unseen: isMarkdown(hit) ? markup(text) : [] });
  const lead = runs.length > 1 && typeof runs[0] === "string" ? runs[0] : "";
  // What a person typed keeps its lines, and few of those fit.
  const keepsLines = role === "user" || role === "tool";
  const near = keepsLines ? lead.split("\n").slice(-2).join("\n").replace(/^\n/, "") : lead;
  if (closest && lead && !keepsLines) runs[0] = "… ";
  else if ([...near].length > LEAD * 1.5) {
    const last = [...near].slice(-LEAD).join("");
    runs[0] = `…${last.replace(/^\S{0,20}\s/, " ")}`;
  } else if (near !== lead) runs[0] = `… ${near}`;
  return h("p", { class: keepsLines ? "excerpt exact" : "excerpt", ...language(text) }, runs);
}
