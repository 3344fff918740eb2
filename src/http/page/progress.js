// Shows the imports above every view: how far each is, and what came of it.

import { button, select } from "./controls.js";
import { byId, h } from "./dom.js";
import { announce, embedPending, enqueue, imports } from "./imports.js";
import { explain } from "./reasons.js";
import { address } from "./route.js";
import { said, withCommands } from "./text.js";
import { amounts, named, t } from "./words.js";

/** @import { Job } from "./imports.js" */
/** @import { Child } from "./dom.js" */

const ENCODINGS = ["cp949", "gbk", "big5", "shift_jis", "windows-1252"];

/**
 * @param {string} name
 * @param {Child} control
 * @param {Child[]} details
 */
function card(name, control, ...details) {
  return h("li", {}, h("div", {}, said("b", name), details), control);
}

/** @type {(label: string, value: number | null) => HTMLElement} */
const bar = (label, value) => h("progress", { value, "aria-label": label });

/** @param {Job} job */
function dismiss(job) {
  imports.jobs = imports.jobs.filter((other) => other !== job);
  announce("change");
}

/**
 * What the user can answer to have more of a file read.
 * @param {Job} job
 * @param {string[]} messages The server's.
 */
function remedies(job, messages) {
  const again = (/** @type {Job["how"]} */ how) => {
    dismiss(job);
    enqueue(job.name, job.open, { ...job.how, ...how }, job.from);
  };
  const says = (/** @type {RegExp} */ pattern) => messages.some((message) => pattern.test(message));
  /** @type {[string, string][]} */
  const choices = ENCODINGS.map((name) => [name, named("encoding", name)]);
  const encoding = select(choices, job.how.encoding ?? t("encoding.likely"), { "aria-label": t("import.encoding") });
  const controls = [
    says(/encoding/) && [encoding, button(t("retry"), () => again({ encoding: encoding.value }))],
    says(/documents were left out/) && button(t("import.documents"), () => again({ documents: true })),
  ].flat();
  return controls.some(Boolean) && h("div", { class: "actions" }, controls);
}

/**
 * @param {import("./types.js").ImportReport} report
 * @param {Job["fresh"]} fresh
 */
function outcome({ messages, added, memories, skipped, skipped_because, masked, memory = [] }, fresh) {
  const { file = 0, mail = 0, calendar = 0, ...assistants } = fresh;
  const chats = Object.values(assistants).reduce((sum, count) => sum + count, 0);
  const news = amounts(
    ["count.chats", chats],
    ["count.documents", file],
    ["count.threads", mail],
    ["count.events", calendar],
  );
  const refusals = memory.filter(({ action }) => action === "refused").map(({ reason }) => explain(reason));
  const sentences = [
    news && t("import.news", { news }),
    added > 0 && (chats > 0 || !news) && t("import.added", { n: added }),
    added === 0 && memories === 0 && t(messages > 0 && skipped === 0 ? "import.known" : "import.nothing"),
    memories > 0 && t("import.memories", { n: memories }),
    masked > 0 && t("import.masked", { n: masked }),
    ...Object.entries(skipped_because).map(([why, n]) => t("import.skipped", { n, why: skipReason(why) })),
    refusals.length > 0 && t("import.refused", { n: refusals.length }),
    ...new Set(refusals),
  ];
  return [sentences.filter(Boolean).join(" "), chats > 0 && h("a", { href: address("dreams") }, t("import.dream"))];
}

/** @param {string} why */
function skipReason(why) {
  if (/forgotten/.test(why)) return t("skip.forgotten");
  if (/keep-chats/.test(why)) return t("skip.old");
  return /encoding/.test(why) ? t("import.encoding") : named("skip", why);
}

/** @param {Job} job */
function jobCard(job) {
  const { name, state, sent, stored, report, error } = job;
  if (state === "waiting") return card(name, null, h("p", {}, t("import.waiting")));
  if (state === "running") {
    const words = stored > 0 ? t("import.storing", { n: stored }) : t("import.reading");
    return card(name, null, h("p", {}, words), bar(name, sent > 0 && sent < 1 ? sent : null));
  }
  const close = button("✕", () => dismiss(job), { class: "quiet", "aria-label": t("close") });
  if (!report) {
    const problem = h("p", { class: "problem", role: "alert" }, withCommands(explain(error)));
    return card(name, close, problem, remedies(job, [String(error)]));
  }
  const warnings = [...new Set(report.warnings.map(explain))].map((text) => h("p", {}, withCommands(text)));
  const notes =
    warnings.length > 0 && h("details", {}, h("summary", {}, t("import.notes", { n: warnings.length })), warnings);
  return card(
    name,
    close,
    h("p", { role: "status" }, outcome(report, job.fresh)),
    notes,
    remedies(job, report.warnings),
  );
}

function embeddingCard() {
  const { embedding, embeddingError } = imports;
  if (embeddingError) {
    const problem = h("p", { class: "problem", role: "alert" }, explain(embeddingError));
    return card(t("embed"), button(t("retry"), embedPending), problem);
  }
  if (!embedding) return null;
  const { done, pending } = embedding;
  const words = done > 0 ? t("embed.progress", { done, total: done + pending }) : t("embed.starting");
  return card(t("embed"), null, h("p", {}, words), bar(t("embed"), done > 0 ? done / (done + pending) : null));
}

export function showProgress() {
  /** @type {WeakMap<Job, HTMLElement>} These stay as they are, so that they keep the focus and what was chosen in them. */
  const ended = new WeakMap();
  imports.addEventListener("change", () => {
    const list = byId("imports");
    // The list scrolls, so what needs watching comes first.
    const cards = imports.jobs
      .toSorted((a, b) => Number(!a.error) - Number(!b.error))
      .map((job) => {
        const made = ended.get(job) ?? jobCard(job);
        if (job.state === "ended") ended.set(job, made);
        return made;
      });
    const wanted = [embeddingCard(), ...cards].filter((one) => one !== null);
    for (const old of [...list.children]) if (!wanted.some((one) => one === old)) old.remove();
    for (const [place, one] of wanted.entries()) {
      if (list.children[place] !== one) list.insertBefore(one, list.children[place] ?? null);
    }
  });
}
