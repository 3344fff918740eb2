// Import: where to drop a file, and where each assistant keeps its export. An empty store shows the same.

import { button } from "./controls.js";
import { fill, h, setTitle } from "./dom.js";
import { choose } from "./drop.js";
import { outsideLink } from "./markdown.js";
import { viewpoint } from "./session.js";
import { withCommands } from "./text.js";
import { named, t } from "./words.js";

/** @type {[name: string, address?: string][]} */
const VENDORS = [
  ["chatgpt", "https://chatgpt.com/#settings/DataControls"],
  ["claude-ai", "https://claude.ai/settings/data-privacy-controls"],
  ["gemini", "https://takeout.google.com/"],
  ["deepseek"],
  ["grok", "https://accounts.x.ai/data"],
  ["ai-studio"],
  ["open-webui"],
  ["agents"],
  ["file"],
  ["mail"],
];

/** @param {string} heading */
function dropZone(heading) {
  const actions = h(
    "div",
    { class: "actions" },
    button(t("import.chooseFiles"), () => choose(false), { class: "primary" }),
    button(t("import.chooseFolder"), () => choose(true)),
  );
  const where = viewpoint() && h("p", {}, t("import.into", { project: viewpoint() }));
  return h("div", { class: "drop" }, h("h2", {}, heading), h("p", {}, t("import.drop")), where, actions);
}

function guide() {
  return VENDORS.map(([name, href]) => {
    const steps = h(
      "p",
      {},
      withCommands(named("guide", `${name}.steps`)),
      href && [" ", outsideLink(href, [t("guide.open")])],
    );
    return h("section", { class: "topic guide" }, h("h2", {}, named("guide", name)), steps);
  });
}

export function welcome() {
  return h("div", {}, dropZone(t("import.welcome")), guide());
}

/** @type {import("./types.js").View} */
export async function importView(root) {
  setTitle(t("nav.import"));
  const heading = h("header", { class: "heading" }, h("h1", {}, t("nav.import")), h("p", {}, t("import.lede")));
  fill(root, heading, dropZone(t("import.heading")), guide());
}
