// The suggestions, to be gone through with one key for each.

import { call } from "./api.js";
import { button } from "./controls.js";
import { all, h } from "./dom.js";
import { editMemory } from "./editor.js";
import { empty, note, toast } from "./notices.js";
import { quote } from "./statement.js";
import { said } from "./text.js";
import { t } from "./words.js";

/** @import { Memory } from "./types.js" */

/**
 * @param {Memory[]} suggestions
 * @param {() => unknown} decided
 */
export function review(suggestions, decided) {
  const list = h("ol", { class: "review" });
  const done = Object.assign(empty(t("review.done"), t("shelf.suggested.advice")), { hidden: true });

  /** @param {HTMLElement} card It goes at once, so that the next key is for the next one. */
  function remove(card) {
    const next = card.nextElementSibling ?? card.previousElementSibling;
    card.remove();
    done.hidden = list.children.length > 0;
    if (next) all(next, "[data-item]")[0].focus();
  }

  /** @param {Memory} memory */
  function suggestion(memory) {
    /** @param {"accept" | "dismiss"} verdict */
    async function decide(verdict) {
      remove(card);
      await call("POST", `memories/${encodeURIComponent(memory.id)}/${verdict}`).catch((error) => {
        list.prepend(card);
        done.hidden = true;
        throw error;
      });
      toast(t(verdict === "accept" ? "review.accepted" : "review.dismissed"));
      await decided();
    }
    const edited = async () => {
      remove(card);
      await decided();
    };
    /** @type {(label: string, key: string, action: () => unknown) => HTMLElement} */
    const choice = (label, key, action) => {
      const made = button(label, action, { "data-key": key, "aria-keyshortcuts": key });
      made.append(h("kbd", { "aria-hidden": "true" }, key));
      return made;
    };
    const actions = h(
      "div",
      { class: "actions" },
      choice(t("review.accept"), "y", () => decide("accept")),
      choice(t("edit"), "e", () => editMemory(memory, edited)),
      choice(t("review.dismiss"), "n", () => decide("dismiss")),
    );
    const evidence = h(
      "ul",
      { class: "quotes" },
      memory.evidence.slice(-1).map((one) => quote(one, memory.text)),
    );
    const content = [said("p", memory.text, { class: "words" }), evidence, actions];
    const card = h("li", {}, h("div", { class: "card", tabindex: 0, "data-item": true }, content));
    return card;
  }

  list.append(...suggestions.map(suggestion));
  return [note(t("review.about")), list, done];
}
