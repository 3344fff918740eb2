// A hit, and a chat, as a row of a list.

import { h } from "./dom.js";
import { counted, day, facts, speaker } from "./format.js";
import { address } from "./route.js";
import { highlighted, language, said } from "./text.js";

/** How many characters may stand before the first match, so that it shows in a row of a few lines. */
const LEAD = 90;
/** Keeps the address short. */
const MOST_MATCHES = 40;

/**
 * Drops the commonest signs of Markdown, which are noise in a row. A passage is a fragment, and cannot be parsed.
 * @param {string} text
 */
function withoutMarkup(text) {
  return text
    .replace(/```\w*|`|^#{1,6} |^> |^\|[-:| ]+\|$/gm, "")
    .replace(/\*\*(\S[^*\n]*)\*\*/g, "$1")
    .replace(/\[([^[\]\n]+)\]\(https?:[^\s)]+\)/g, "$1");
}

/** @param {import("./types.js").Hit} hit */
function passage(hit) {
  const { closest } = hit;
  const runs = highlighted(hit.text, 0, closest ? { matches: [], passage: [closest.start, closest.end] } : hit);
  const lead = runs.length > 1 && typeof runs[0] === "string" ? [...runs[0]] : [];
  if (closest && lead.length > 0) runs[0] = "… ";
  else if (lead.length > LEAD * 1.5)
    runs[0] = `…${lead
      .slice(-LEAD)
      .join("")
      .replace(/^\S{0,20}\s/, " ")}`;
  // Only now, since the highlights count the bytes of the markup too.
  const bare = runs.map((run) => (typeof run === "string" ? withoutMarkup(run) : run));
  for (const run of bare)
    if (typeof run !== "string" && closest) run.textContent = withoutMarkup(run.textContent ?? "");
  return h("p", { class: "excerpt", ...language(hit.text) }, bare);
}

/**
 * @param {string} href
 * @param {string | null} time
 * @param {string | null | undefined} title
 * @param {import("./dom.js").Child[]} body
 */
function row(href, time, title, ...body) {
  const margin = h("div", { class: "margin" }, day(time));
  const content = h("div", {}, said("h2", title || "Untitled chat"), body);
  return h("li", {}, h("a", { class: "row", href, "data-item": true }, margin, content));
}

/** @param {import("./types.js").Hit} hit */
export function hitRow(hit) {
  const marks = hit.matches.slice(0, MOST_MATCHES).map(([from, to]) => `${hit.start + from}-${hit.start + to}`);
  return row(
    address("chat", { at: hit.cite, marks: marks.join(".") }),
    hit.time,
    hit.title,
    passage(hit),
    hit.answer && said("p", withoutMarkup(hit.answer.text), { class: "answer" }),
    facts(speaker(hit), hit.source, hit.project, h("code", {}, hit.cite)),
  );
}

/** @param {import("./types.js").Chat} chat */
export function chatRow(chat) {
  const href = address("chat", { id: chat.chat_id, source: chat.source });
  return row(href, chat.updated, chat.title, facts(counted(chat.messages, "message"), chat.source, chat.project));
}
