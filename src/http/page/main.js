// Starts the page, and shows the view that the address names.

import { call } from "./api.js";
import { chatView } from "./chat.js";
import { select } from "./controls.js";
import { all, byId, fill, h } from "./dom.js";
import { dreamsView } from "./dreams.js";
import { onKey, showHelp } from "./keys.js";
import { memoryView } from "./memory.js";
import { failure } from "./notices.js";
import { address, currentRoute, reload, rememberPlace, returnToPlace } from "./route.js";
import { searchView } from "./search.js";
import { setTheme, setViewpoint, takeToken, theme, viewpoint } from "./session.js";
import { settingsView } from "./settings.js";

/** @type {Map<string, import("./types.js").View>} */
const VIEWS = new Map([
  ["search", searchView],
  ["chat", chatView],
  ["memory", memoryView],
  ["dreams", dreamsView],
  ["settings", settingsView],
]);

let visit = new AbortController();

/** @param {AbortSignal} signal */
async function offerViewpoints(signal) {
  /** @type {{projects: import("./types.js").Project[]}} */
  const { projects } = await call("GET", "projects", { query: { in: "" }, signal });
  /** @type {[string, string][]} */
  const inside = projects.map(({ name }) => [name, `In ${name}`]);
  const choice = select([["", "Account"], ...inside], viewpoint(), { "aria-label": "Look from" });
  choice.addEventListener("change", () => {
    setViewpoint(choice.value);
    reload();
  });
  // While it is in use, it stays: replacing it would drop the focus.
  if (byId("viewpoint").contains(document.activeElement)) return;
  fill(byId("viewpoint"), (projects.length > 0 || viewpoint()) && choice);
}

async function show() {
  await takeToken();
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  const { view, params } = currentRoute();
  const tab = address(VIEWS.has(view) && view !== "chat" ? view : "search");
  for (const link of all(document, ".masthead nav a")) {
    link.ariaCurrent = link.getAttribute("href") === tab ? "page" : null;
  }
  const root = h("div");
  fill(byId("view"), root);
  if (!byId("viewpoint").contains(document.activeElement)) byId("view").focus({ preventScroll: true });
  scrollTo(0, 0);
  try {
    await Promise.all([(VIEWS.get(view) ?? searchView)(root, params, signal), offerViewpoints(signal)]);
    if (!signal.aborted) returnToPlace();
  } catch (error) {
    if (!signal.aborted) fill(byId("view"), failure(error));
  }
}

setTheme(theme());
history.scrollRestoration = "manual";
addEventListener("hashchange", show);
addEventListener("keydown", onKey);
byId("help").addEventListener("click", showHelp);
byId("view").addEventListener("click", ({ target }) => {
  if (target instanceof Element && target.closest("a[href^='#']")) rememberPlace(target);
});
show();
