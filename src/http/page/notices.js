// What the page says when there is nothing to show, something failed, or something is done.

import { ApiError } from "./api.js";
import { byId, fill, h } from "./dom.js";
import { reload } from "./route.js";
import { token } from "./session.js";
import { withCommands } from "./text.js";

/** @import { Child } from "./dom.js" */

/**
 * @param {string} heading
 * @param {string} advice
 * @param {Child[]} more
 */
export function empty(heading, advice, ...more) {
  return h("div", { class: "empty" }, h("h2", {}, heading), h("p", {}, withCommands(advice)), more);
}

/** @param {string} message */
export function note(message) {
  return h("p", { class: "note" }, withCommands(message));
}

/** @param {unknown} error */
export function explain(error) {
  const message = error instanceof Error ? error.message : String(error);
  return message.replace(/^[a-z]/, (first) => first.toUpperCase());
}

/** @param {unknown} error */
function describe(error) {
  const retry = h("button", { type: "button" }, "Try again");
  retry.addEventListener("click", reload);
  switch (error instanceof ApiError ? error.status : undefined) {
    case 0:
      return empty("ibid has stopped", "Your chats are safe. Run `ibid ui` again, and use the link it prints.", retry);
    case 401:
      return empty(
        token() ? "This link no longer works" : "This tab needs its link",
        "Run `ibid ui` and open the whole link that it prints, with the part from `#token=` on.",
      );
    case 404:
      return empty("Not found", "It may have been forgotten, or belong to a project: choose that one at the top.");
    default:
      return empty("That did not work", explain(error), retry);
  }
}

/**
 * Takes the place of whatever could not be loaded.
 * @param {unknown} error
 */
export function failure(error) {
  return h("div", { role: "alert" }, describe(error));
}

let toastTimer = 0;

/** @param {string} message */
export function toast(message, milliseconds = 4000) {
  fill(byId("toast"), h("p", {}, withCommands(message)));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(byId("toast")), milliseconds);
}

/** @param {unknown} error */
export function complain(error) {
  if (!(error instanceof DOMException && error.name === "AbortError")) toast(explain(error), 10_000);
}
