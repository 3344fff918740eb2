// Shows a user's text: its language, and its highlights.

import { h } from "./dom.js";

/** @import { ByteRange } from "./types.js" */
/** @typedef {{matches: ByteRange[], passage?: ByteRange, unseen?: ByteRange[]}} Highlights */

/**
 * The attributes that pick the right glyphs, line breaks, direction and voice for a text.
 * @param {string} text
 */
export function language(text) {
  const sample = text.slice(0, 1000);
  const count = (/** @type {RegExp} */ script) => sample.match(script)?.length ?? 0;
  const [hangul, kana, han] = [count(/\p{sc=Hangul}/gu), count(/[\p{sc=Hira}\p{sc=Kana}]/gu), count(/\p{sc=Han}/gu)];
  // One of these characters says about as much as four Latin letters.
  if ((hangul + kana + han) * 4 <= count(/\p{sc=Latin}/gu)) return { dir: "auto", lang: "en" };
  const chinese = navigator.languages.find((tag) => tag.startsWith("zh")) ?? "zh";
  return { dir: "auto", lang: hangul > kana + han ? "ko" : kana > 0 ? "ja" : chinese };
}

/**
 * An element that holds a user's text.
 * @param {keyof HTMLElementTagNameMap} tag
 * @param {string} text
 * @param {import("./dom.js").Attributes} attributes
 */
export function said(tag, text, attributes = {}) {
  return h(tag, { ...language(text), ...attributes }, text);
}

/** @param {string} character */
function utf8Length(character) {
  const code = character.codePointAt(0) ?? 0;
  return code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
}

/**
 * Splits a text into plain and marked runs. It goes by whole characters, so a range can never cut one.
 * @param {string} text
 * @param {number} start The byte at which the text stands, as the ranges count.
 * @param {Highlights} highlights
 * @returns {(HTMLElement | string)[]}
 */
export function highlighted(text, start, { matches, passage, unseen = [] }) {
  if (matches.length === 0 && !passage && unseen.length === 0) return [text];
  /** @type {{kind: string, text: string}[]} */
  const runs = [];
  let byte = start;
  const holds = (/** @type {ByteRange} */ [from, to]) => from <= byte && byte < to;
  for (const character of text) {
    const kind = matches.some(holds) ? "match" : passage && holds(passage) ? "passage" : "";
    const [last, isSeen] = [runs.at(-1), !unseen.some(holds)];
    if (isSeen && last?.kind === kind) last.text += character;
    else if (isSeen) runs.push({ kind, text: character });
    byte += utf8Length(character);
  }
  return runs.map((run) => (run.kind ? h("mark", { class: run.kind }, run.text) : run.text));
}

/**
 * Reads ranges that are written as in a citation: `3-8`, or several with dots between them.
 * @param {string} text
 * @returns {ByteRange[]}
 */
export function parseRanges(text) {
  return [...text.matchAll(/(\d+)-(\d+)/g)].map(([, from, to]) => [Number(from), Number(to)]);
}

/**
 * One of ibid's own messages, in which backticks set off a command.
 * @param {string} message
 */
export function withCommands(message) {
  return message.split("`").map((part, index) => (index % 2 ? h("code", {}, part) : part));
}
