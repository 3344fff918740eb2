// The keyboard. Whatever has `data-item` is a stop for j and k, and `data-key` names the key that presses a control.

import { button, isComposing } from "./controls.js";
import { openDialog } from "./dialogs.js";
import { all, h } from "./dom.js";
import { address } from "./route.js";
import { t } from "./words.js";

/** @type {[keys: string[], meaning: import("./words.js").Key][]} */
const HELP = [
  [["/"], "nav.search"],
  [["j", "↓"], "keys.next"],
  [["k", "↑"], "keys.previous"],
  [["Enter"], "keys.open"],
  [["Esc"], "keys.back"],
  [["c"], "keys.cite"],
  [["r"], "keys.raw"],
  [["Home", "End"], "keys.ends"],
  [["y", "e", "n"], "keys.review"],
  [["1", "2", "3", "4"], "keys.views"],
  [["q", "i"], "keys.moreViews"],
  [["?"], "keys.help"],
];

export function showHelp() {
  const rows = HELP.flatMap(([keys, meaning]) => [
    h("dt", {}, ...keys.map((key) => h("kbd", {}, key))),
    h("dd", {}, t(meaning)),
  ]);
  const close = button(t("close"), () => dialog.close());
  const dialog = openDialog(t("keys"), h("dl", { class: "keys" }, rows), h("div", { class: "actions" }, close));
}

/**
 * The control that a key presses: one of the item that has the focus, or else one that belongs to no item.
 * @param {string} key
 * @param {HTMLElement} target
 */
function controlFor(key, target) {
  const controls = all(document, "[data-key]").filter(({ dataset }) => dataset.key === key);
  return controls.find((control) => control.closest("li")?.contains(target) ?? true);
}

function searchBox() {
  return /** @type {HTMLInputElement | null} */ (document.querySelector("input[type=search]"));
}

/** @param {1 | -1} step */
function move(step) {
  const items = all(document, "[data-item]");
  const place = items.findIndex((item) => item.parentElement?.contains(document.activeElement));
  const next = place < 0 ? items.find((item) => item.getBoundingClientRect().top >= 0) : items[place + step];
  if (!next && step < 0) searchBox()?.focus();
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "nearest" });
}

function startSearch() {
  const box = searchBox();
  if (!box) location.hash = address("search");
  box?.focus();
  box?.select();
}

/** @param {HTMLElement} target */
function stepOut(target) {
  const open = target.closest("details[open]");
  if (open) {
    open.removeAttribute("open");
    open.querySelector("summary")?.focus();
  } else {
    all(document, "[data-back]")[0]?.click();
    searchBox()?.focus();
  }
}

/**
 * @param {string} key
 * @param {HTMLElement} target
 * @param {boolean} isRepeat
 * @returns {(() => unknown) | undefined}
 */
function actionFor(key, target, isRepeat) {
  const box = searchBox();
  if (target === box) {
    if (key === "Escape" && !box.value) return () => box.blur();
    return key === "ArrowDown" ? () => move(1) : undefined;
  }
  if (target.closest("input:not([type=checkbox]), textarea, select, dialog")) return undefined;
  const control = controlFor(key, target);
  // A key that is held down must not decide on one item after another.
  if (control) return () => isRepeat || control.click();
  // In a conversation, and where there is no list, the arrows scroll as usual.
  const isList = document.querySelector("[data-item]:not(article)") !== null;
  if (key === "j" || (key === "ArrowDown" && isList)) return () => move(1);
  if (key === "k" || (key === "ArrowUp" && isList)) return () => move(-1);
  return { "/": startSearch, "?": showHelp, Escape: () => stepOut(target) }[key];
}

/** @param {KeyboardEvent} event */
export function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || isComposing(event)) return;
  // With a Korean or Cyrillic layout on, the place of the key says which letter is meant.
  const isForeign = /^[^ -~]$/.test(event.key) && event.code.startsWith("Key");
  const key = isForeign ? event.code.slice(3).toLowerCase() : event.key;
  const action = event.target instanceof HTMLElement && actionFor(key, event.target, event.repeat);
  if (!action) return;
  event.preventDefault();
  action();
}
