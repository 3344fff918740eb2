// Starts the page, and shows the view that the address names.

import { call } from "./api.js";
import { askView } from "./ask.js";
import { chatView } from "./chat.js";
import { select } from "./controls.js";
import { all, byId, fill, h } from "./dom.js";
import { dreamsView } from "./dreams.js";
import { acceptDrops } from "./drop.js";
import { importView } from "./importing.js";
import { carryOn, imports } from "./imports.js";
import { onKey, showHelp } from "./keys.js";
import { memoryView } from "./memory.js";
import { complain, failure } from "./notices.js";
import { showProgress } from "./progress.js";
import { address, currentRoute, reload, rememberPlace, returnToPlace } from "./route.js";
import { searchView } from "./search.js";
import { access, applyTheme, setViewpoint, shareWithTabs, takeToken, token, viewpoint } from "./session.js";
import { settingsView } from "./settings.js";
import { LANGUAGE, named, t } from "./words.js";

/** @type {Map<string, import("./types.js").View>} */
const VIEWS = new Map([
  ["search", searchView],
  ["chat", chatView],
  ["ask", askView],
  ["memory", memoryView],
  ["dreams", dreamsView],
  ["import", importView],
  ["settings", settingsView],
]);

let visit = new AbortController();
/** @type {string | null} The token that the server has accepted. */
let accepted = null;

async function signIn() {
  if (accepted !== null && accepted === token()) return;
  Object.assign(access, await call("GET", "session", { from: null }));
  accepted = token();
  carryOn();
}

/** @param {AbortSignal} signal */
async function offerViewpoints(signal) {
  /** @type {{projects: import("./types.js").Project[]}} */
  const { projects } = await call("GET", "projects", { from: "", signal });
  const names = new Set([...(access.fixed ? [] : ["", ...projects.map(({ name }) => name)]), viewpoint()]);
  /** @type {[string, string][]} */
  const options = [...names].map((project) => [project, project ? t("inProject", { project }) : t("account")]);
  const choice = select(options, viewpoint(), { "aria-label": t("lookFrom") });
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
    await signIn();
    signal.throwIfAborted();
    await Promise.all([(VIEWS.get(view) ?? searchView)(root, params, signal), offerViewpoints(signal)]);
    if (!signal.aborted) returnToPlace();
  } catch (error) {
    if (!signal.aborted) fill(byId("view"), failure(error));
  }
}

/** index.html is in English. */
function translateFrame() {
  document.documentElement.lang = LANGUAGE;
  for (const link of all(document, ".masthead nav a")) link.textContent = named("nav", link.dataset.view ?? "");
  all(document, ".masthead nav")[0].ariaLabel = t("nav");
  byId("help").ariaLabel = t("keys.button");
  byId("imports").ariaLabel = t("import.list");
  document.body.dataset.drop = t("import.release");
}

applyTheme();
translateFrame();
shareWithTabs(() => accepted !== null, reload);
acceptDrops();
showProgress();
history.scrollRestoration = "manual";
addEventListener("hashchange", show);
addEventListener("keydown", onKey);
imports.addEventListener("stored", () => offerViewpoints(visit.signal).catch(complain));
byId("help").addEventListener("click", showHelp);
byId("view").addEventListener("click", ({ target }) => {
  if (target instanceof Element && target.closest("a[href^='#']")) rememberPlace(target);
});
show();
