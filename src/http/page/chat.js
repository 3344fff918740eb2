// A conversation, from its start or at a citation.

import { call } from "./api.js";
import { button } from "./controls.js";
import { all, fill, h, setTitle } from "./dom.js";
import { counted, facts, minute, speaker, tags } from "./format.js";
import { copy, markdown, outsideLink } from "./markdown.js";
import { address } from "./route.js";
import { language, parseRanges, said } from "./text.js";

/** @import { ChatPage, Message } from "./types.js" */

const PAGE = 60;

/**
 * @param {Message} message
 * @param {import("./text.js").Highlights} [highlights] Given for the message that is cited.
 * @param {boolean} [isRevised] The chat now has other words in its place.
 */
function turn(message, highlights, isRevised) {
  const header = h(
    "header",
    { class: "margin" },
    said("b", speaker(message)),
    minute(message.time),
    button("Cite", () => copy(message.cite, "citation"), { class: "quiet", title: `Copy ${message.cite}` }),
  );
  const blocks = message.blocks ?? [{ text: message.text, start: 0 }];
  const body = h("div", { class: "prose", ...language(message.text) }, markdown(blocks, highlights ?? { matches: [] }));
  const labels = tags(message.kind, message.branch, message.masked && "secret masked", isRevised && "since edited");
  const attributes = { class: "turn", "data-role": message.role, "aria-current": highlights && "true" };
  const content = h("div", {}, labels, body);
  return h("li", {}, h("article", { ...attributes, tabindex: -1, "data-item": true }, header, content));
}

/** @param {string} cite Its first part names a message and a revision, and the rest a range. */
function revision(cite) {
  return cite.split(":")[0];
}

/**
 * @param {string} cite
 * @param {AbortSignal} signal
 */
async function citedMessage(cite, signal) {
  /** @type {{messages: Message[]}} */
  const { messages } = await call("GET", `citations/${encodeURIComponent(cite)}`, {
    query: { around: 0, markdown: true },
    signal,
  });
  return messages[0];
}

/**
 * @param {Message | undefined} first
 * @param {number} total
 */
function heading(first, total) {
  const title = first?.title || "Untitled chat";
  setTitle(title);
  const goBack = () => (history.length > 1 ? history.back() : location.assign(address("search")));
  const original = first?.url && outsideLink(first.url, ["Open the original"]);
  return h(
    "header",
    { class: "chat-heading" },
    button("← Back", goBack, { class: "quiet", "data-back": true }),
    h("div", {}, said("h1", title), facts(counted(total, "message"), first?.source, first?.project, original)),
  );
}

/** @type {import("./types.js").View} */
export async function chatView(root, params, signal) {
  const at = params.get("at");
  const cited = at ? await citedMessage(at, signal) : undefined;
  const path = `chats/${encodeURIComponent(cited?.chat_id ?? params.get("id") ?? "")}`;
  const source = cited?.source ?? params.get("source");
  const [range] = parseRanges(at ?? "");
  // A whole message is marked by the line in its margin.
  const isWhole = range && range[1] - range[0] >= new TextEncoder().encode(cited?.text).length;
  const highlights = { matches: parseRanges(params.get("marks") ?? ""), passage: isWhole ? undefined : range };

  /** @type {(query: import("./api.js").Query) => Promise<ChatPage>} */
  const load = (query) => call("GET", path, { query: { source, markdown: true, limit: PAGE, ...query }, signal });
  /** @param {ChatPage} page */
  const turns = (page) =>
    page.messages.map((message) =>
      message.message_id === cited?.message_id
        ? turn(cited, highlights, revision(message.cite) !== revision(cited.cite))
        : turn(message),
    );

  const page = await load({ at });
  let [start, end, total] = [page.offset, page.offset + page.messages.length, page.total];
  const list = h("ol", { class: "turns" }, turns(page));
  const earlier = button("", showEarlier, { class: "more" });
  const later = button("", showLater, { class: "more" });

  function labelButtons() {
    earlier.textContent = `Earlier messages (${start})`;
    earlier.hidden = start === 0;
    later.textContent = `Later messages (${total - end})`;
    later.hidden = end >= total;
  }

  async function showEarlier() {
    const offset = Math.max(0, start - PAGE);
    const added = turns(await load({ offset, limit: start - offset }));
    const [anchor] = all(list, "article");
    const top = anchor.getBoundingClientRect().top;
    list.prepend(...added);
    start = offset;
    labelButtons();
    anchor.focus({ preventScroll: true });
    scrollBy(0, anchor.getBoundingClientRect().top - top);
  }

  async function showLater() {
    const next = await load({ offset: end });
    const added = turns(next);
    list.append(...added);
    [end, total] = [end + added.length, next.total];
    labelButtons();
    added[0]?.querySelector("article")?.focus({ preventScroll: true });
  }

  labelButtons();
  fill(root, heading(page.messages[0], total), earlier, list, later);
  const [spot] = all(list, "[aria-current]");
  spot?.focus({ preventScroll: true });
  (spot?.querySelector("mark.match") ?? spot?.querySelector("mark") ?? spot)?.scrollIntoView({ block: "center" });
}
