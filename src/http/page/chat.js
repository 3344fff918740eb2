// A conversation, a document or a thread of mail, from its start or at a citation.

import { call } from "./api.js";
import { button } from "./controls.js";
import { all, fill, h, setTitle } from "./dom.js";
import { forget } from "./forget.js";
import { day, facts, origin, size } from "./format.js";
import { outsideLink } from "./markdown.js";
import { copy, note } from "./notices.js";
import { memorySwitch, moveChat } from "./organise.js";
import { record } from "./record.js";
import { address, amendAddress, goInstead } from "./route.js";
import { parseRanges, said } from "./text.js";
import { turn } from "./turn.js";
import { named, t } from "./words.js";

/** @import { Chat, ChatPage, Message } from "./types.js" */

const PAGE = 60;

/**
 * @param {string} cite
 * @param {AbortSignal} [signal]
 */
export async function citedMessage(cite, signal) {
  /** @type {{messages: Message[]}} */
  const { messages } = await call("GET", `citations/${encodeURIComponent(cite)}`, {
    query: { around: 0, markdown: true },
    signal,
  });
  return messages[0];
}

/**
 * Copies a citation, and makes it the page's address, so that a reload or a bookmark leads back to it.
 * @param {Message} message
 */
function cite({ cite }) {
  for (const article of all(document, ".turn")) article.ariaCurrent = article.dataset.cite === cite ? "true" : null;
  history.replaceState(null, "");
  amendAddress("chat", { at: cite });
  return copy(cite, "cite.copied");
}

/**
 * @param {string} title
 * @param {import("./dom.js").Child[]} more
 */
function heading(title, ...more) {
  setTitle(title);
  const goBack = () => (history.length > 1 ? history.back() : location.assign(address("search")));
  const back = button(t("back"), goBack, { class: "quiet", "data-back": true });
  return h("header", { class: "chat-heading" }, back, h("div", {}, said("h1", title), more));
}

/**
 * @param {Chat} chat
 * @param {Message | undefined} first
 */
function about(chat, first) {
  const isDocument = chat.kind === "document";
  return facts(
    size(chat),
    isDocument && chat.updated && day(chat.updated),
    isDocument && first?.file !== chat.title && first?.file,
    origin(chat.source),
    chat.project,
    chat.mode === "no-memory" && t("chat.noMemory"),
    chat.url && outsideLink(chat.url, [t("chat.original")]),
  );
}

/** @param {HTMLElement | undefined} article */
function reveal(article) {
  const mark = article?.querySelector("mark.match") ?? article?.querySelector("mark");
  article?.focus({ preventScroll: true });
  const isTall = (article?.offsetHeight ?? 0) > innerHeight / 2;
  (mark ?? article)?.scrollIntoView({ block: isTall && !mark ? "start" : "center" });
}

/** @type {import("./types.js").View} */
export async function chatView(root, params, signal) {
  const at = params.get("at");
  const cited = at ? await citedMessage(at, signal) : undefined;
  // Saved words are their own source, and have no place in a chat.
  if (cited && cited.seq === undefined) return goInstead("memory", { id: cited.message_id });
  const path = `chats/${encodeURIComponent(cited?.chat_id ?? params.get("id") ?? "")}`;
  const source = cited?.source ?? params.get("source");
  const [range] = parseRanges(at ?? "");
  // A whole message is marked by the line in its margin.
  const isWhole = range && range[1] - range[0] >= new TextEncoder().encode(cited?.text).length;
  const highlights = { matches: parseRanges(params.get("marks") ?? ""), passage: isWhole ? undefined : range };

  /** @type {(query: import("./api.js").Query) => Promise<ChatPage>} */
  const load = (query) => call("GET", path, { query: { source, markdown: true, limit: PAGE, ...query }, signal });
  const page = await load({ at: cited?.removed ? null : at });
  const { chat } = page;
  let [start, end, total] = [0, 0, page.total];
  const list = h("ol", { class: "turns", "data-kind": chat.kind });
  const earlier = button("", showEarlier, { class: "more" });
  const later = button("", showLater, { class: "more" });

  /** @param {Message} message */
  async function forgetMessage(message) {
    const articles = all(list, "article");
    const place = articles.findIndex(({ dataset }) => dataset.cite === message.cite);
    const neighbour = (articles[place + 1] ?? articles[place - 1])?.dataset.cite;
    if (await forget({ cite: message.cite }, t("forget.message"), message.text)) {
      goInstead(neighbour ? "chat" : "search", { at: neighbour });
    }
  }

  async function forgetChat() {
    const what = { chat_id: chat.chat_id, source: chat.source };
    if (await forget(what, named("forget.question", chat.kind))) goInstead("search");
  }

  const actions = { cite, forget: forgetMessage };
  /** @param {ChatPage} page */
  const turns = ({ messages }) =>
    messages.map((message, place) =>
      message.message_id === cited?.message_id && !cited.removed
        ? turn(cited, messages[place - 1], actions, highlights)
        : turn(message, messages[place - 1], actions),
    );

  function labelButtons() {
    earlier.textContent = t(chat.kind === "document" ? "chat.before" : "chat.earlier", { n: start });
    earlier.hidden = start === 0;
    later.textContent = t(chat.kind === "document" ? "chat.after" : "chat.later", { n: total - end });
    later.hidden = end >= total;
  }

  /** @param {ChatPage} page */
  function show(page) {
    [start, end, total] = [page.offset, page.offset + page.messages.length, page.total];
    fill(list, turns(page));
    labelButtons();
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

  async function toStart() {
    if (start > 0) show(await load({ offset: 0 }));
    all(list, "article")[0]?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }

  async function toEnd() {
    if (end < total) show(await load({ offset: Math.max(0, total - PAGE) }));
    all(list, "article").at(-1)?.focus({ preventScroll: true });
    scrollTo(0, document.documentElement.scrollHeight);
  }

  const tools = h(
    "div",
    { class: "tools" },
    button(t("chat.move"), () => moveChat(chat), { class: "quiet" }),
    memorySwitch(chat),
    button(named("forget.whole", chat.kind), forgetChat, { class: "quiet" }),
    total > 2 && [
      button(t("chat.start"), toStart, { class: "quiet jump", "data-key": "Home" }),
      button(t("chat.end"), toEnd, { class: "quiet", "data-key": "End" }),
    ],
  );
  show(page);
  fill(
    root,
    heading(chat.title || t("chat.untitled"), about(chat, page.messages[0]), tools),
    record(chat.record, page.messages[0]?.folder),
    cited?.removed && [
      note(t("chat.removed")),
      h("ol", { class: "removed" }, turn(cited, undefined, actions, highlights)),
    ],
    earlier,
    list,
    later,
  );
  reveal(all(root, "[aria-current]")[0]);
}
