// The messages and subjects that are kept from assistants, though no muted memory holds them.

import { call } from "./api.js";
import { citedMessage } from "./chat.js";
import { button } from "./controls.js";
import { h } from "./dom.js";
import { day, facts } from "./format.js";
import { toast } from "./notices.js";
import { address } from "./route.js";
import { said } from "./text.js";
import { t } from "./words.js";

/**
 * Null if there are none.
 * @param {() => unknown} changed
 * @param {AbortSignal} signal
 */
export async function hiddenMessages(changed, signal) {
  /** @type {{hidden: {cite: string, words: string}[]}} */
  const { hidden } = await call("GET", "hidden", { signal });
  const rows = [];
  for (const { cite, words } of hidden) {
    const { text, time, title } = await citedMessage(cite, signal);
    const unmute = async () => {
      await call("DELETE", `hidden/${encodeURIComponent(cite)}`);
      toast(t("memory.unmuted"));
      await changed();
    };
    const about = facts(day(time), title, h("a", { href: address("chat", { at: cite }) }, t("memory.openChat")));
    const content = h("div", {}, said("p", words || text, { class: "excerpt" }), about);
    rows.push(h("li", { class: "setting" }, content, button(t("memory.unmute"), unmute)));
  }
  return rows.length > 0 && h("section", { class: "topic" }, h("h2", {}, t("hidden")), h("ul", {}, rows));
}
