// A hit, and a chat, as a row of a list.

import { button } from "./controls.js";
import { h } from "./dom.js";
import { excerpt, gist } from "./excerpt.js";
import { day, facts, fileName, origin, place, size, speaker } from "./format.js";
import { copy } from "./notices.js";
import { address } from "./route.js";
import { said } from "./text.js";
import { t } from "./words.js";

/** @import { Chat, Hit } from "./types.js" */

/** Keeps the address short. */
const MOST_MATCHES = 40;

/**
 * @param {string} href
 * @param {string | null} time
 * @param {string | null | undefined} title
 * @param {import("./dom.js").Child[]} body
 */
function row(href, time, title, ...body) {
  const margin = h("div", { class: "margin" }, day(time));
  const content = h("div", {}, said("h2", title || t("chat.untitled")), body);
  return h("a", { class: "row", href, "data-item": true }, margin, content);
}

/**
 * Who said it, and where.
 * @param {Hit} hit
 */
export function provenance(hit) {
  const file = hit.file && fileName(hit.file) !== hit.title && fileName(hit.file);
  return [speaker(hit), file, ...place(hit), origin(hit.source), hit.project];
}

/** @param {Hit} hit */
export function hitRow(hit) {
  const marks = hit.matches.slice(0, MOST_MATCHES).map(([from, to]) => `${hit.start + from}-${hit.start + to}`);
  const link = row(
    address("chat", { at: hit.cite, marks: marks.join(".") }),
    hit.time,
    hit.title,
    excerpt(hit),
    hit.answer && gist(hit.answer.text, "answer"),
    facts(...provenance(hit), h("code", {}, hit.cite)),
  );
  const attributes = { class: "quiet", title: t("cite.copy", { cite: hit.cite }), "data-key": "c" };
  return h(
    "li",
    { class: "hit" },
    link,
    button(t("cite"), () => copy(hit.cite, "cite.copied"), attributes),
  );
}

/** @param {Chat} chat */
export function chatRow(chat) {
  const { files, outcome } = chat.record;
  const about = facts(
    size(chat),
    origin(chat.source),
    chat.project,
    files.length > 0 && t("record.edited", { n: files.length }),
    chat.mode === "no-memory" && t("chat.noMemory"),
  );
  const ending =
    chat.kind === "chat" && outcome.length > 0 && gist(outcome.map(({ text }) => text).join(" "), "answer");
  const href = address("chat", { id: chat.chat_id, source: chat.source });
  return h("li", {}, row(href, chat.updated, chat.title, ending, about));
}
