// The server's own sentences, in the page's words. Its advice names commands and ids, where the page has controls.

import { h } from "./dom.js";
import { address } from "./route.js";
import { named, t } from "./words.js";

/** @type {[RegExp, import("./words.js").Key][]} A pattern's named groups are the wording's values. */
const MESSAGES = [
  [/memory is paused/i, "error.paused"],
  [/organisation has switched memory off/, "error.policyOff"],
  [/organisation keeps chats for at most (?<n>\d+) days/, "error.policyDays"],
  [/token is read-only/, "error.readOnly"],
  [/which the token is fixed to/, "error.fixed"],
  [/token is unknown/, "error.badLink"],
  [/too many requests in hand|server is full/, "error.busy"],
  [
    /^no (chat|message|memory) (has|is cited)|has just been forgotten|^nothing is hidden|not a suggestion/,
    "error.gone",
  ],
  [/is not a (citation|range of its message)/, "error.citation"],
  [/government ids/, "error.forbidden"],
  [/sensitive topics are not saved/, "error.sensitive"],
  [/holds? at most (?<n>\d+) characters/, "error.tooLong"],
  [/a kind or a topic is one line/, "error.label"],
  [/other custom instructions are set/, "error.instructionsSet"],
  [/^The chats of closed projects were not sent/, "error.closedNotSent"],
  [/^Chats that came with another project stay in their closed one/, "error.staysClosed"],
  [/^The new project "(?<project>.*)" is closed/, "error.newClosed"],
  [/^Searched by keyword/, "error.byKeyword"],
  [/embedding model cannot be used|^Some turns wait for their model/, "error.model"],
  [/its encoding is not UTF-8|text in an unknown encoding/, "error.encoding"],
  [/zip is truncated or damaged/, "error.damagedZip"],
  [/this is an export's manifest/, "error.manifest"],
  [/documents were left out: (?<files>.*)\. Ask for/, "error.documentsLeft"],
  [/only files that come with one/, "error.sparePart"],
  [/Give an assistant's export/, "error.unknownFormat"],
  [/not in a known format, and left out: (?<files>.*)/, "error.leftOut"],
  [/Free some (disk )?space/, "error.diskFull"],
];

/**
 * An error or a warning. One that the page has no words for is shown as it came.
 * @param {unknown} error
 */
export function explain(error) {
  const message = error instanceof Error ? error.message : String(error);
  for (const [pattern, key] of MESSAGES) {
    const found = pattern.exec(message);
    if (found) return t(key, { ...found.groups });
  }
  return message.replace(/^[a-z]+ /, (word) => word[0].toUpperCase() + word.slice(1));
}

/** @type {[RegExp, import("./words.js").Key][]} */
const REASONS = [
  [/^dream (?<n>\d+) was undone$/, "why.undone"],
  [/^restored from version (?<n>\d+)$/, "why.restored"],
  [/^it will not be mentioned again/, "why.muted"],
];

/**
 * Why a memory changed.
 * @param {string} text
 * @param {Map<string, string>} [statements] The words of the memories that it may name, by id.
 * @param {boolean} [mayLink] False where those are not in force, and so cannot be opened.
 */
export function reason(text, statements, mayLink = true) {
  const [, id] = /^replaced by (\S+)$/.exec(text) ?? [];
  if (id) {
    const successor = statements?.get(id);
    const words = successor ? t("why.replacedBy", { text: successor }) : t("why.replaced");
    return mayLink ? h("a", { href: address("memory", { id }) }, words) : words;
  }
  const [pattern, key] = REASONS.find(([pattern]) => pattern.test(text)) ?? [];
  return pattern && key ? t(key, { ...pattern.exec(text)?.groups }) : named("reason", text);
}
