// Draws the tree that the server parsed from a message's Markdown.

import { button } from "./controls.js";
import { h } from "./dom.js";
import { copy } from "./notices.js";
import { highlighted, language } from "./text.js";
import { t } from "./words.js";

/** @import { Block, TagBlock } from "./types.js" */

/** @type {(keyof HTMLElementTagNameMap)[]} */
const PLAIN = ["p", "blockquote", "code", "ul", "ol", "li", "em", "strong", "del", "hr", "br", "tr", "th", "td"];
/** @type {(keyof HTMLElementTagNameMap)[]} A message's headings rank below the page's own. */
const HEADINGS = ["h2", "h3", "h4", "h5", "h6", "h6"];

/**
 * A link out of the page. Any other scheme stays text.
 * @param {string | undefined} href
 * @param {(Node | string)[]} children
 */
export function outsideLink(href, children) {
  if (!/^(https?|mailto):/i.test(href ?? "")) return h("span", {}, children);
  return h("a", { href, title: href, target: "_blank", rel: "noopener noreferrer" }, children);
}

/**
 * @param {TagBlock} block
 * @param {(Node | string)[]} children
 */
function codeBlock(block, children) {
  const code = h("pre", { tabindex: 0, translate: "no" }, children);
  const name = block.language ?? block.children?.flatMap((child) => ("tag" in child && child.language) || [])[0];
  const copier = button(t("copy"), () => copy(code.textContent, "code.copied"), { class: "quiet" });
  return h("figure", { class: "code" }, h("figcaption", {}, h("span", {}, name), copier), code);
}

/**
 * @param {TagBlock} block
 * @param {(Node | string)[]} children
 */
function element(block, children) {
  if (block.tag === "a") return outsideLink(block.href, children);
  if (block.tag === "pre") return codeBlock(block, children);
  if (block.tag === "table") return h("div", { class: "table", tabindex: 0 }, h("table", {}, children));
  const heading = /^h[1-6]$/.test(block.tag) ? HEADINGS[Number(block.tag[1]) - 1] : undefined;
  const made = h(
    heading ?? PLAIN.find((tag) => tag === block.tag) ?? "span",
    { start: block.first, value: block.number },
    children,
  );
  if (heading || block.tag === "p" || block.tag === "li") Object.assign(made, language(made.textContent));
  return made;
}

/**
 * @param {Block[]} blocks
 * @param {import("./text.js").Highlights} highlights
 * @returns {(HTMLElement | string)[]}
 */
export function markdown(blocks, highlights) {
  return blocks.flatMap((block) =>
    "tag" in block
      ? [element(block, markdown(block.children ?? [], highlights))]
      : highlighted(block.text, block.start, highlights),
  );
}
