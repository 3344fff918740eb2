// Moves a chat to a project, and takes it out of memory.

import { call } from "./api.js";
import { button, field } from "./controls.js";
import { openForm } from "./dialogs.js";
import { fill, h } from "./dom.js";
import { toast } from "./notices.js";
import { reload } from "./route.js";
import { setViewpoint, viewpoint } from "./session.js";
import { t } from "./words.js";

/** @import { Chat, Project } from "./types.js" */

/**
 * @param {Chat} chat
 * @param {{project?: string, mode?: string}} body
 */
function change({ chat_id, source }, body) {
  return call("PATCH", `chats/${encodeURIComponent(chat_id)}`, { query: { source }, body });
}

/** @param {Chat} chat */
export function memorySwitch(chat) {
  const isOut = chat.mode === "no-memory";
  async function turnOver() {
    await change(chat, { mode: isOut ? "normal" : "no-memory" });
    toast(t(isOut ? "chat.putBackDone" : "chat.takeOutDone"), 8000);
    reload();
  }
  return button(t(isOut ? "chat.putBack" : "chat.takeOut"), turnOver, { class: "quiet" });
}

/** @param {Chat} chat */
export async function moveChat(chat) {
  /** @type {{projects: Project[]}} */
  const { projects } = await call("GET", "projects", { from: "" });
  const isClosed = (/** @type {string | null} */ project) =>
    projects.some(({ name, mode }) => name === project && mode !== "open");
  const name = h("input", { value: chat.project, placeholder: t("move.none"), list: "projects", autocomplete: "off" });
  const effect = h("p", { class: "facts", role: "status" });

  function foretell() {
    const project = name.value.trim();
    const isNew = project && !projects.some((known) => known.name === project);
    const leaves = isClosed(chat.project) && !isClosed(project) && t("move.leavesClosed");
    fill(effect, isClosed(project) ? t("move.entersClosed") : leaves || t(isNew ? "move.new" : "move.hint"));
  }

  async function move() {
    const project = name.value.trim();
    if (project === (chat.project ?? "")) return;
    await change(chat, { project });
    // The page follows the chat, which would otherwise be out of sight.
    if (isClosed(project) || isClosed(viewpoint())) setViewpoint(project);
    toast(project ? t("move.done", { project }) : t("move.doneNone"));
    return reload;
  }

  name.addEventListener("input", foretell);
  foretell();
  const choices = h("datalist", { id: "projects" }, ...projects.map(({ name }) => h("option", { value: name })));
  openForm(t("move.heading"), t("move"), move, field(t("filter.project"), name), choices, effect);
  name.select();
}
