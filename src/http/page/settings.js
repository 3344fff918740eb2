// Settings: the switches, retention, projects, export and appearance.

import { call, download } from "./api.js";
import { button, select } from "./controls.js";
import { confirmed } from "./dialogs.js";
import { fill, h, setTitle } from "./dom.js";
import { lossOf } from "./forget.js";
import { complain, note, toast } from "./notices.js";
import { reload } from "./route.js";
import { applyTheme, preference, setPreference, viewpoint } from "./session.js";
import { said } from "./text.js";
import { named, t } from "./words.js";

/** @import { Holdings, Loss, Project, Settings } from "./types.js" */

const MEMORY_SWITCHES = ["memory", "sensitive", "priority", "afterstate"];
const SOURCE_SWITCHES = ["chat-search", "use-documents", "use-mail", "use-events"];
const PERIODS = ["keep-chats", "keep-memories"];
const DAYS = [30, 90, 180, 365, 730];
/** The most open first. */
const MODES = ["open", "separate", "isolated"];
const THEMES = ["system", "light", "dark"];
/** @type {[string, string][]} Each in its own words, for someone who cannot read the page. */
const LANGUAGES = [
  ["en", "English"],
  ["ko", "한국어"],
  ["zh", "中文"],
];

/**
 * Says that memory is paused, and offers to end that. Null if it is not.
 * @param {import("./words.js").Key} key
 * @param {AbortSignal} signal
 */
export async function pauseNote(key, signal) {
  /** @type {Settings} */
  const { memory } = await call("GET", "settings", { signal });
  const resume = () => configure("memory", "on").then(reload);
  return memory ? null : note(t(key), button(t("memory.resume"), resume, { class: "quiet" }));
}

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
 * @param {(value: string, old: string) => Promise<boolean>} save Whether it was saved.
 */
function saving(control, save) {
  const read = () => (control instanceof HTMLInputElement ? (control.checked ? "on" : "off") : control.value);
  let saved = read();
  let last = Promise.resolve();
  async function settle() {
    const value = read();
    if (value === saved) return;
    if (await save(value, saved).catch(complain)) {
      saved = value;
      toast(t("saved"));
    } else if (control instanceof HTMLInputElement) control.checked = saved === "on";
    else control.value = saved;
  }
  // One at a time, so that a second key cannot slip past the question that the first one raises.
  control.addEventListener("change", () => (last = last.then(settle)));
  return control;
}

/**
 * Asks first if the change erases something.
 * @param {string} key
 * @param {string} value
 */
async function configure(key, value) {
  /** @type {Loss} */
  const counts = await call("GET", `settings/${key}/loss`, { query: { value } });
  const loss = lossOf(counts);
  const effect = h("p", {}, t("settings.loss", { loss }));
  if (loss && !(await confirmed(t("settings.erases"), t("settings.erase"), effect))) return false;
  await call("PUT", `settings/${key}`, { body: { value, confirm: loss !== "" } });
  return true;
}

/**
 * @param {string} key
 * @param {HTMLInputElement | HTMLSelectElement} control
 */
function settingRow(key, control) {
  const save = (/** @type {string} */ value) => configure(key, value);
  return row(named("setting", key), named("setting", `${key}.meaning`), saving(control, save));
}

/** @param {Settings[string]} current */
function periods(current) {
  const days = [...new Set(typeof current === "number" ? [...DAYS, current] : DAYS)].sort((a, b) => a - b);
  /** @type {[string, string][]} */
  const choices = days.map((n) => [String(n), t("count.days", { n })]);
  return select([["off", t("settings.forever")], ...choices], String(current ?? "off"));
}

/** @type {(group: string, values: string[]) => [string, string][]} */
const choices = (group, values) => values.map((value) => [value, named(group, value)]);

/** @param {Project} project */
function projectRow({ name, mode, chats }) {
  const control = saving(select(choices("mode", MODES), mode), async (mode, old) => {
    if (MODES.indexOf(mode) < MODES.indexOf(old)) {
      const effect = h("p", {}, t(mode === "open" ? "project.opens" : "project.joins", { n: chats }));
      const question = t("project.question", { project: name, mode: named("mode", mode) });
      if (!(await confirmed(question, t("project.change"), effect))) return false;
    }
    await call("PUT", `projects/${encodeURIComponent(name)}`, { body: { mode } });
    return true;
  });
  return row(name, t("count.chats", { n: chats }), control);
}

/** @param {Holdings} holdings */
function exportRows({ messages, chats, earlier }) {
  const held = [t("export.held", { messages, chats }), earlier > 0 && t("export.earlier", { n: earlier })];
  const exporter = (/** @type {string} */ label, /** @type {string} */ path, /** @type {string} */ name) =>
    button(label, () => download(path, name));
  return [
    row(
      t("export.chats"),
      held.filter(Boolean).join(" "),
      exporter(t("export.getChats"), "export/messages", "ibid-messages.jsonl"),
    ),
    row(
      t("export.memories"),
      t("export.zip"),
      exporter(t("export.getMemories"), "export/memories", "ibid-memories.zip"),
    ),
    note(viewpoint() ? t("export.inside", { project: viewpoint() }) : t("export.whole")),
  ];
}

/**
 * @param {"theme" | "language"} name
 * @param {[string, string][]} options
 * @param {() => void} apply
 */
function preferenceRow(name, options, apply) {
  const control = select(options, preference(name));
  control.addEventListener("change", () => {
    setPreference(name, control.value);
    apply();
  });
  return row(named("setting", name), t("settings.thisBrowser"), control);
}

/**
 * @param {import("./words.js").Key} heading
 * @param {HTMLElement[]} rows
 */
function section(heading, rows) {
  return h("section", { class: "topic" }, h("h2", {}, t(heading)), h("div", {}, rows));
}

/** @type {import("./types.js").View} */
export async function settingsView(root, _params, signal) {
  setTitle(t("nav.settings"));
  /** @type {[Settings, {projects: Project[]}, Holdings]} */
  const [settings, { projects }, holdings] = await Promise.all([
    call("GET", "settings", { signal }),
    call("GET", "projects", { signal }),
    call("GET", "export", { signal }),
  ]);
  const switchRow = (/** @type {string} */ key) =>
    settingRow(key, h("input", { type: "checkbox", role: "switch", checked: settings[key] === true }));
  const periodRow = (/** @type {string} */ key) => settingRow(key, periods(settings[key]));
  fill(
    root,
    h("header", { class: "heading" }, h("h1", {}, t("nav.settings")), h("p", {}, t("settings.lede"))),
    section("nav.memory", MEMORY_SWITCHES.map(switchRow)),
    section("settings.sources", SOURCE_SWITCHES.map(switchRow)),
    section("settings.retention", PERIODS.map(periodRow)),
    section("settings.projects", [
      ...projects.map(projectRow),
      note(t(projects.length > 0 ? "project.about" : "project.none")),
    ]),
    section("settings.export", exportRows(holdings)),
    section("settings.appearance", [
      preferenceRow("language", [["system", t("settings.asBrowser")], ...LANGUAGES], () => location.reload()),
      preferenceRow("theme", choices("theme", THEMES), applyTheme),
    ]),
  );
}
