// Dates, and the small labels of a message.

import { h } from "./dom.js";
import { said } from "./text.js";
import { LOCALE, named, t } from "./words.js";

/** @import { Message } from "./types.js" */

const DAY = new Intl.DateTimeFormat(LOCALE, { dateStyle: "medium" });
const MINUTE = new Intl.DateTimeFormat(LOCALE, { dateStyle: "medium", timeStyle: "short" });
/** By the name of their source, which is theirs in lower case with dashes. */
const PRODUCTS = new Map(
  [
    "ChatGPT",
    "Claude.ai",
    "Claude Code",
    "Codex",
    "Gemini",
    "Gemini CLI",
    "AI Studio",
    "DeepSeek",
    "Grok",
    "Open WebUI",
    "LM Studio",
    "Cursor",
    "Copilot",
    "Copilot CLI",
    "OpenCode",
    "Cline",
    "Roo Code",
    "Aider",
    "ShareGPT",
  ].map((name) => [name.toLowerCase().replace(/\W/g, "-"), name]),
);

/**
 * @param {string | null} time
 * @param {Intl.DateTimeFormat} format
 */
function timeElement(time, format) {
  const date = new Date(time ?? Number.NaN);
  if (Number.isNaN(date.getTime())) return h("span", { class: "undated" }, t("undated"));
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

/** @type {(first: number, last: number) => string} Takes milliseconds since 1970. */
export const days = (first, last) => DAY.formatRange(first, last);

/**
 * Whose words they are, or else what they are.
 * @param {Message} message
 */
export function speaker({ speaker, role, kind, branch }) {
  if (kind && kind !== "mail") return named("voice", kind);
  if (speaker) return speaker;
  if (branch === "subagent" && role !== "tool") return t(role === "user" ? "voice.parent" : "voice.subagent");
  return named("voice", kind ?? role);
}

/**
 * Only what was written as Markdown is read as that. Everything else stands exactly as it is stored.
 * @param {Message} message
 */
export function isMarkdown({ role, kind, file }) {
  return file ? /\.(md|markdown|mdx)$/i.test(file) : role === "assistant" && !kind;
}

/** @param {string} path */
export function fileName(path) {
  return path.split(/[/\\]/).at(-1) ?? path;
}

/**
 * Where in a file a section stands.
 * @param {Message} message
 */
export function place({ page, heading }) {
  return [page !== undefined && t("page", { n: page }), heading?.replaceAll(" > ", " › ")];
}

/** @param {string} source */
export function sourceName(source) {
  return PRODUCTS.get(source) ?? named("source", source);
}

/** @param {string | undefined} source It is left out where it says no more than the kind does. */
export function origin(source) {
  return source && !["native", "file", "mail", "calendar"].includes(source) && sourceName(source);
}

/** @param {import("./types.js").Chat} chat */
export function size({ kind, messages: n }) {
  if (kind === "event") return t("voice.event");
  return t(kind === "document" ? "size.document" : kind === "mail" ? "size.mail" : "count.messages", { n });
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
