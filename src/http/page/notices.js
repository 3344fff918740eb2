// What the page says when there is nothing to show, something failed, or something is done.

import { ApiError } from "./api.js";
import { byId, fill, h } from "./dom.js";
import { explain } from "./reasons.js";
import { reload } from "./route.js";
import { token } from "./session.js";
import { said, withCommands } from "./text.js";
import { t } from "./words.js";

/** @import { Child } from "./dom.js" */

/**
 * @param {string} heading
 * @param {string} advice
 * @param {Child[]} more
 */
export function empty(heading, advice, ...more) {
  return h("div", { class: "empty" }, h("h2", {}, heading), h("p", {}, withCommands(advice)), more);
}

/** @param {Child[]} parts A sentence, and perhaps a control that answers it. */
export function note(...parts) {
  return h(
    "p",
    { class: "note" },
    parts.filter(Boolean).flatMap((part, index) => (index ? [" ", part] : [part])),
  );
}

/** @param {string} message The server's. */
export function warning(message) {
  return h("p", { class: "note" }, withCommands(explain(message)));
}

/** @param {unknown} error */
function describe(error) {
  const retry = h("button", { type: "button" }, t("retry"));
  retry.addEventListener("click", reload);
  switch (error instanceof ApiError ? error.status : undefined) {
    case 0:
      return empty(t("error.stopped"), t("error.stoppedAdvice"), retry);
    case 401:
      return empty(t(token() ? "error.badLink" : "error.noLink"), t("error.linkAdvice"));
    case 404:
      return empty(t("error.notFound"), t("error.notFoundAdvice"));
    default:
      return empty(t("error.failed"), explain(error), retry);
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
  fill(byId("toast"), said("p", message));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(byId("toast")), milliseconds);
}

/** @param {unknown} error */
export function complain(error) {
  if (!(error instanceof DOMException && error.name === "AbortError")) toast(explain(error), 10_000);
}

/**
 * @param {string} text
 * @param {import("./words.js").Key} done
 */
export async function copy(text, done) {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    throw new Error(t("error.clipboard"));
  }
  toast(t(done));
}
