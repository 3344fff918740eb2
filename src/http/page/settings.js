// Settings: the switches, retention, projects, export and the theme.

import { ApiError, call, download } from "./api.js";
import { button, confirmed, select } from "./controls.js";
import { fill, h, setTitle } from "./dom.js";
import { counted } from "./format.js";
import { complain, note, toast } from "./notices.js";
import { setTheme, theme } from "./session.js";
import { said } from "./text.js";

/** @import { Project, Settings, Status } from "./types.js" */
/** @typedef {[key: string, label: string, meaning: string]} Setting */

/** @type {Setting[]} */
const SWITCHES = [
  ["memory", "Use and make memories", "Off is a pause: memories are kept, and chats from the pause never feed them."],
  ["chat-search", "Quote past chats", "Recall hands your assistant passages as well as memories."],
  ["sensitive", "Keep sensitive topics", "Health, ethnicity, religion, politics and sexuality are saved unasked."],
  ["priority", "Rank by priority", "What is recent or comes up often stays in front. Off, memories go by date."],
  ["afterstate", "Keep loose ends", "What the assistant left open in a live chat is kept for a few days."],
];

/** @type {Setting[]} */
const PERIODS = [
  ["keep-chats", "Keep chats", "Older messages are erased for good, with the memories that rest on them."],
  ["keep-memories", "Keep memories", "One that was not said or edited for this long is erased, unless it is pinned."],
];
const DAYS = [30, 90, 180, 365, 730];

/** @type {[string, string][]} */
const MODES = [
  ["open", "Open"],
  ["separate", "Separate"],
  ["isolated", "Isolated"],
];
/** @type {[string, string][]} */
const THEMES = [
  ["system", "As the system"],
  ["light", "Light"],
  ["dark", "Dark"],
];

/**
 * @param {string} label
 * @param {string} meaning
 * @param {HTMLElement} control
 */
function row(label, meaning, control) {
  const isButton = control instanceof HTMLButtonElement;
  if (!isButton) control.ariaLabel = label;
  const words = h("span", {}, said("b", label), h("small", {}, meaning));
  return h(isButton ? "div" : "label", { class: "setting" }, words, control);
}

/**
 * Saves a control's changes, and puts it back if one is declined or fails.
 * @param {HTMLInputElement | HTMLSelectElement} control
 * @param {(value: string) => Promise<boolean>} save Whether it was saved.
 */
function saving(control, save) {
  const read = () => (control instanceof HTMLInputElement ? (control.checked ? "on" : "off") : control.value);
  let saved = read();
  control.addEventListener("change", async () => {
    const value = read();
    if (await save(value).catch(complain)) {
      saved = value;
      toast("Saved.");
    } else if (control instanceof HTMLInputElement) control.checked = saved === "on";
    else control.value = saved;
  });
  return control;
}

/**
 * Asks first if the server says that the change erases something.
 * @param {string} key
 * @param {string} value
 */
async function configure(key, value) {
  const put = (/** @type {boolean} */ confirm) => call("PUT", `settings/${key}`, { body: { value, confirm } });
  try {
    await put(false);
  } catch (error) {
    if (!(error instanceof ApiError && error.status === 409)) throw error;
    const loss = error.message.replace(/^this (.*?)\. .*/, "This $1, for good.");
    if (!(await confirmed("This erases data", "Change and erase", h("p", {}, loss)))) return false;
    await put(true);
  }
  return true;
}

/**
 * @param {Setting} setting
 * @param {Settings} settings
 */
function switchRow([key, label, meaning], settings) {
  const control = h("input", { type: "checkbox", role: "switch", checked: settings[key] === true });
  return row(
    label,
    meaning,
    saving(control, (value) => configure(key, value)),
  );
}

/**
 * @param {Setting} setting
 * @param {Settings} settings
 */
function periodRow([key, label, meaning], settings) {
  const current = settings[key];
  const days = [...new Set(typeof current === "number" ? [...DAYS, current] : DAYS)].sort((a, b) => a - b);
  /** @type {[string, string][]} */
  const choices = days.map((count) => [String(count), counted(count, "day")]);
  const control = select([["off", "Forever"], ...choices], String(current ?? "off"));
  const save = (/** @type {string} */ value) => configure(key, value);
  return row(label, meaning, saving(control, save));
}

/** @param {Project} project */
function projectRow({ name, mode, chats }) {
  const control = saving(select(MODES, mode), async (mode) => {
    await call("PUT", `projects/${encodeURIComponent(name)}`, { body: { mode } });
    return true;
  });
  return row(name, counted(chats, "chat"), control);
}

/** @param {Status} status */
function exportRows({ messages, chats }) {
  const held = `${counted(messages, "message")} in ${counted(chats, "chat")}, as JSON Lines that ibid can import.`;
  return [
    row(
      "Chats",
      held,
      button("Export chats", () => download("export/messages", "ibid-messages.jsonl")),
    ),
    row(
      "Memories",
      "A zip of Markdown files, which you can edit and import again.",
      button("Export memories", () => download("export/memories", "ibid-memories.zip")),
    ),
  ];
}

/**
 * @param {string} heading
 * @param {HTMLElement[]} rows
 */
function section(heading, rows) {
  return h("section", { class: "topic" }, h("h2", {}, heading), h("div", {}, rows));
}

/** @type {import("./types.js").View} */
export async function settingsView(root, _params, signal) {
  setTitle("Settings");
  /** @type {[Settings, {projects: Project[]}, Status]} */
  const [settings, { projects }, status] = await Promise.all([
    call("GET", "settings", { signal }),
    call("GET", "projects", { signal }),
    call("GET", "status", { signal }),
  ]);
  const themes = select(THEMES, theme());
  themes.addEventListener("change", () => setTheme(themes.value));
  const aboutProjects =
    projects.length > 0
      ? "A separate project is hidden from outside. An isolated one also does without the account’s memories."
      : "No projects yet. `ibid chats set CHAT_ID --project NAME` puts a chat in one.";
  fill(
    root,
    h("header", { class: "heading" }, h("h1", {}, "Settings"), h("p", {}, "Changes are saved as you make them.")),
    section(
      "Memory",
      SWITCHES.map((setting) => switchRow(setting, settings)),
    ),
    section(
      "Retention",
      PERIODS.map((setting) => periodRow(setting, settings)),
    ),
    section("Projects", [...projects.map(projectRow), note(aboutProjects)]),
    section("Export", exportRows(status)),
    section("Appearance", [row("Theme", "For this browser, at this address.", themes)]),
  );
}
