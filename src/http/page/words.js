// The page's own words, in the user's language.

import { preference } from "./session.js";
import { en } from "./words-en.js";
import { ko } from "./words-ko.js";
import { zh } from "./words-zh.js";

/** @typedef {keyof typeof en} Key */
/** @typedef {Record<string, string | number>} Values */

/** @type {Map<string, Record<string, string>>} */
const TABLES = new Map(Object.entries({ en, ko, zh }));

const wanted = [preference("language"), ...navigator.languages].map((tag) => tag.split("-")[0]);
export const LANGUAGE = wanted.find((name) => TABLES.has(name)) ?? "en";
/** For dates and numbers: the user's variety of that language, if there is one. */
export const LOCALE = navigator.languages.find((tag) => new RegExp(`^${LANGUAGE}-[A-Z]{2}$`).test(tag)) ?? LANGUAGE;

const table = TABLES.get(LANGUAGE) ?? {};

/**
 * In a wording, `{n}` stands for a value, and `{n|chat|chats}` for the word that goes with that number.
 * @param {Key} key
 * @param {Values} values
 */
export function t(key, values = {}) {
  return table[key].replace(/\{(\w+)(?:\|([^|}]*)\|([^}]*))?\}/g, (_, name, one, many) =>
    one === undefined ? values[name].toLocaleString(LOCALE) : values[name] === 1 ? one : many,
  );
}

/**
 * The wording for one of the API's own values, such as a status. Any other value is the user's, and stays.
 * @param {string} group
 * @param {string} value
 */
export function named(group, value) {
  return table[`${group}.${value}`] ?? value;
}

/**
 * As in "3 messages, 1 chat and 2 memories". What counts none is left out.
 * @param {[key: Key, n: number][]} counts
 */
export function amounts(...counts) {
  return new Intl.ListFormat(LOCALE).format(counts.filter(([, n]) => n > 0).map(([key, n]) => t(key, { n })));
}
