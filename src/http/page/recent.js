// What Search lists while its box is empty: the latest chats, or documents, mail or events.

import { call } from "./api.js";
import { h } from "./dom.js";
import { address } from "./route.js";
import { named, t } from "./words.js";

/** @import { Chat, Holdings } from "./types.js" */

/** The most that the server gives at once. */
export const BATCH = 500;
const KINDS = ["chat", "document", "mail", "event"];

/** @param {string} source */
function kindOf(source) {
  return new Map(Object.entries({ file: "document", mail: "mail", calendar: "event" })).get(source) ?? "chat";
}

/**
 * A list holds one kind: that of the filters, or else the tab's, or else the first that the store has.
 * @param {Record<string, string | undefined>} filters
 * @param {string | null} tab
 * @param {number} limit
 * @param {AbortSignal} signal
 */
export async function recent({ after, before, kind: filtered, source, project }, tab, limit, signal) {
  /** @type {Holdings} */
  const { sources } = await call("GET", "export", { signal });
  const held = KINDS.filter((kind) => Object.keys(sources).some((source) => kindOf(source) === kind));
  const fixed = filtered ?? (source && kindOf(source));
  const kind = fixed ?? held.find((kind) => kind === tab) ?? held[0] ?? "chat";
  /** @type {{chats: Chat[], more: boolean}} */
  let list = { chats: [], more: true };
  for (let offset = 0; list.more && offset < limit; offset += BATCH) {
    const query = { after, before, kind, source, project, offset, limit: Math.min(limit - offset, BATCH) };
    /** @type {typeof list} */
    const { chats, more } = await call("GET", "chats", { query, signal });
    list = { chats: [...list.chats, ...chats], more };
  }
  const links = held.map((name) =>
    h(
      "a",
      { href: address("search", { list: name }), "aria-current": name === kind && "true" },
      named("filter.kind", name),
    ),
  );
  const tabs = !fixed && held.length > 1 && h("nav", { class: "tabs", "aria-label": t("filter.kind") }, links);
  return { ...list, kind, tabs };
}
