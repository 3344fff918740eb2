// One message of a chat, one mail of a thread, or one section of a document.

import { button } from "./controls.js";
import { fill, h } from "./dom.js";
import { facts, fileName, isMarkdown, minute, place, speaker, tags } from "./format.js";
import { markdown } from "./markdown.js";
import { highlighted, language, said } from "./text.js";
import { named, t } from "./words.js";

/** @import { Message } from "./types.js" */
/** @import { Highlights } from "./text.js" */
/** @typedef {{cite: (message: Message) => unknown, forget?: (message: Message) => unknown}} Actions */

/** A sender's name, which fits the margin, and address, which does not. */
const MAILBOX = /^(.+) <([^<>]+)>$/;

/**
 * A section's first line stands out if it is its heading.
 * @param {Message} message
 * @param {Highlights} highlights
 */
function exactly({ text, heading }, highlights) {
  const [first] = text.split("\n", 1);
  if (!first || heading?.split(" > ").at(-1) !== first) return highlighted(text, 0, highlights);
  const rest = highlighted(text.slice(first.length), new TextEncoder().encode(first).length, highlights);
  return [
    h("span", { class: "signpost", role: "heading", "aria-level": 2 }, highlighted(first, 0, highlights)),
    ...rest,
  ];
}

/**
 * @param {Message} message
 * @param {Highlights} highlights
 */
function words(message, highlights) {
  const body = h("div", language(message.text));
  const switcher = button("", () => show(body.classList.contains("exact")), { class: "quiet", "data-key": "r" });
  /** @param {boolean} isFormatted */
  function show(isFormatted) {
    const formatted = isFormatted ? markdown(message.blocks ?? [], highlights) : [];
    body.className = formatted.length > 0 ? "prose" : "prose exact";
    fill(body, formatted.length > 0 ? formatted : exactly(message, highlights));
    switcher.textContent = t(isFormatted ? "turn.raw" : "turn.formatted");
  }
  show(isMarkdown(message));
  return { body, switcher: (isMarkdown(message) || message.role === "assistant") && switcher };
}

/**
 * What is new about where a section stands, since the one before it.
 * @param {Message} message
 * @param {Message | undefined} before
 */
function signpost(message, before) {
  const { file, heading, kind, role, text } = message;
  const mailbox = MAILBOX.exec(message.speaker ?? "")?.[2];
  if (kind === "mail") return mailbox && facts(mailbox);
  if (kind !== "document" || role !== "other") return file && facts(fileName(file), ...place(message));
  const own = heading?.split(" > ").at(-1) ?? "";
  const opensWithIt = text.split("\n", 1)[0].includes(own);
  return heading !== before?.heading && !opensWithIt && said("h2", own, { class: "signpost" });
}

/**
 * @param {Message} message
 * @param {Message | undefined} before
 * @param {Actions} actions
 * @param {Highlights} [highlights] Given for the message that is cited.
 */
export function turn(message, before, { cite, forget }, highlights) {
  const { kind, role, branch, page, files = [] } = message;
  const { body, switcher } = words(message, highlights ?? { matches: [] });
  const isSection = kind === "document" && role === "other";
  const label = isSection
    ? page !== undefined && page !== before?.page && h("b", {}, t("page", { n: page }))
    : [said("b", kind === "mail" ? speaker(message).replace(MAILBOX, "$1") : speaker(message)), minute(message.time)];
  const buttons = h(
    "div",
    { class: "tools" },
    button(t("cite"), () => cite(message), {
      class: "quiet",
      title: t("cite.copy", { cite: message.cite }),
      "data-key": "c",
    }),
    switcher,
    forget && !message.removed && button(t("forget"), () => forget(message), { class: "quiet" }),
  );
  const labels = tags(
    branch && named("branch", branch),
    message.masked && t("turn.masked"),
    message.removed ? t("turn.removed") : message.superseded && t("turn.edited"),
  );
  const edited = files.length > 0 && facts(t("record.files"), ...files.map((file) => h("code", {}, file)));
  const content = h("div", {}, labels.length > 0 && h("p", {}, labels), signpost(message, before), body, edited);
  const attributes = {
    class: "turn",
    "data-role": branch === "subagent" && role === "user" ? "agent" : role,
    "data-kind": kind,
    "data-branch": branch,
    "data-cite": message.cite,
    "aria-current": highlights && "true",
  };
  const header = h("header", { class: "margin" }, label, buttons);
  return h("li", {}, h("article", { ...attributes, tabindex: -1, "data-item": true }, header, content));
}
