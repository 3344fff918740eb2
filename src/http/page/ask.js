// Ask: what an assistant would be told for a prompt, and the user's say on each of its sources.

import { call } from "./api.js";
import { button, searchBox, select } from "./controls.js";
import { clock } from "./days.js";
import { all, fill, h, setTitle } from "./dom.js";
import { day, facts } from "./format.js";
import { copy, empty, note, toast, warning } from "./notices.js";
import { panel } from "./panel.js";
import { address, amendAddress } from "./route.js";
import { provenance } from "./rows.js";
import { pauseNote } from "./settings.js";
import { changer } from "./statement.js";
import { language, said } from "./text.js";
import { named, t } from "./words.js";

/** @import { Hit, Memory, Pack, Settings } from "./types.js" */

const BUDGETS = [250, 500, 1000, 2000, 4000];
const USUAL_BUDGET = "1000";

/**
 * @param {string} text
 * @param {HTMLElement} about
 * @param {HTMLElement[]} buttons
 */
function source(text, about, buttons) {
  const content = [said("p", text, { class: "exact" }), about, h("div", { class: "actions" }, buttons)];
  return h("li", {}, h("div", { class: "card", tabindex: -1, "data-item": true }, content));
}

/**
 * @param {string} heading
 * @param {HTMLElement[]} sources
 */
function section(heading, sources) {
  return (
    sources.length > 0 && h("section", { class: "topic" }, h("h2", {}, heading), h("ol", { class: "sources" }, sources))
  );
}

/** @type {import("./types.js").View} */
export async function askView(root, params, signal) {
  setTitle(t("nav.ask"));
  const results = h("div", { class: "results" });
  const count = h("p", { class: "count", role: "status" });
  /** @type {Map<string, boolean>} What has been said of each message here, by the first part of its citation. */
  const verdicts = new Map();

  /** @type {() => Promise<void>} */
  const load = panel(results, signal, async (signal) => {
    const question = box.value.trim();
    box.lang = language(question).lang;
    amendAddress("ask", { q: question, budget: budget.value === USUAL_BUDGET ? null : budget.value });
    fill(count);
    if (!question) return [empty(t("ask.heading"), t("ask.about"))];
    /** @type {Pack} */
    const pack = await call("POST", "recall", {
      body: { question, budget: Number(budget.value), now: clock() },
      signal,
    });
    const warnings = (pack.warnings ?? []).map(warning);
    if (!pack.text) return [...warnings, empty(t("ask.nothing"), t("ask.nothingAdvice"))];
    fill(count, t("ask.tokens", { n: pack.tokens }));
    const copier = button(t("copy"), () => copy(pack.text, "ask.copied"), { class: "quiet" });
    const caption = h("figcaption", {}, h("span", {}, t("ask.exact")), copier);
    const text = h("figure", { class: "code pack" }, caption, said("pre", pack.text, { tabindex: 0 }));
    return [
      ...warnings,
      section(t("ask.memories"), pack.memories.map(memorySource)),
      section(t("ask.passages"), pack.passages.map(passageSource)),
      h("section", { class: "topic" }, h("h2", {}, t("ask.pack")), text),
    ];
  });

  /** Asks again, and keeps the user's place among the sources. */
  async function changed() {
    const place = all(results, "[data-item]").findIndex((item) => item.contains(document.activeElement));
    await load();
    const items = all(results, "[data-item]");
    (items[place] ?? items.at(-1))?.focus({ preventScroll: true });
  }

  /** @param {string} cite */
  function verdictButtons(cite) {
    const [message] = cite.split(":");
    return [true, false].map((relevant) => {
      async function vote() {
        if (verdicts.get(message) === relevant) return;
        // A change of mind first takes back the earlier vote.
        for (let votes = verdicts.has(message) ? 2 : 1; votes > 0; votes--) {
          await call("POST", "feedback", { body: { cite, relevant } });
        }
        verdicts.set(message, relevant);
        toast(t(relevant ? "ask.raised" : "ask.lowered"));
        await changed();
      }
      const attributes = {
        "aria-pressed": String(verdicts.get(message) === relevant),
        "data-key": relevant ? "y" : "n",
      };
      return button(t(relevant ? "ask.relevant" : "ask.irrelevant"), vote, attributes);
    });
  }

  /** @param {Memory} memory */
  function memorySource(memory) {
    const [patch, isInstructions] = [changer(memory, changed), memory.origin === "instructions"];
    const quoted = memory.evidence.findLast(({ chat_id }) => chat_id !== "memory");
    const about = facts(
      day(memory.said),
      isInstructions && t("instructions"),
      memory.status !== "current" && named("status", memory.status),
      h(
        "a",
        { href: address("memory", isInstructions ? { show: "instructions" } : { id: memory.id }) },
        t("ask.openMemory"),
      ),
      quoted && h("a", { href: address("chat", { at: quoted.cite }) }, t("memory.openChat")),
    );
    // A saved memory rests on no message that could be voted on, so its priority stands in.
    const priority = [
      patch("ask.relevant", { pin: "pinned" }, "memory.pinned"),
      patch("ask.irrelevant", { pin: "lowered" }, "memory.lowered"),
    ];
    priority[0].ariaPressed = String(memory.pin === "pinned");
    priority[1].ariaPressed = String(memory.pin === "lowered");
    const buttons = [
      ...(quoted ? verdictButtons(quoted.cite) : priority),
      patch("memory.mute", { muted: true }, "memory.muted"),
    ];
    return source(memory.text, about, isInstructions ? [] : buttons);
  }

  /** @param {Hit} hit */
  function passageSource(hit) {
    async function mute() {
      await call("PUT", `hidden/${encodeURIComponent(hit.cite)}`);
      toast(t("memory.muted"));
      await changed();
    }
    const link = h("a", { href: address("chat", { at: hit.cite }), title: hit.cite }, t("ask.openSource"));
    const about = facts(day(hit.time), hit.title, ...provenance(hit), link);
    return source(hit.text, about, [...verdictButtons(hit.cite), button(t("memory.mute"), mute)]);
  }

  const prompt = t("ask.prompt");
  const box = searchBox({ value: params.get("q"), placeholder: prompt, "aria-label": prompt }, load, signal);
  /** @type {[string, string][]} */
  const budgets = BUDGETS.map((n) => [String(n), t("ask.budget", { n })]);
  const budget = select(budgets, params.get("budget") ?? USUAL_BUDGET, { "aria-label": t("ask.size") });
  budget.addEventListener("change", load);
  const toolbar = h("div", { class: "toolbar" }, count, budget);
  fill(root, h("h1", { class: "unseen" }, t("nav.ask")), h("search", { class: "query" }, box), toolbar, results);
  if (matchMedia("(hover: hover)").matches && document.activeElement?.id === "view") box.focus();

  /** @type {[Settings, HTMLElement | null, void]} */
  const [settings, paused] = await Promise.all([
    call("GET", "settings", { signal }),
    pauseNote("memory.paused", signal),
    load(),
  ]);
  const toSettings = h("a", { href: address("settings") }, t("nav.settings"));
  toolbar.after(paused ?? "", settings["chat-search"] ? "" : note(t("ask.noQuotes"), toSettings));
}
