// Imports files one after another, and then embeds what is new. It goes on while the user looks at any view.

import { call, upload } from "./api.js";
import { viewpoint } from "./session.js";

/** @import { ImportReport, Status } from "./types.js" */

/**
 * @typedef {object} Job
 * @property {string} name
 * @property {() => Promise<Blob>} open
 * @property {string} from The viewpoint as it was when the file was given.
 * @property {{encoding?: string, documents?: boolean}} how
 * @property {"waiting" | "running" | "ended"} state
 * @property {number} sent The share of its bytes.
 * @property {number} stored Its messages so far.
 * @property {Record<string, number>} fresh How many chats it added, by source.
 * @property {ImportReport} [report]
 * @property {unknown} [error]
 */

const POLL = 700;
/** Has a reload carry on with the embedding. */
const EMBEDDING = "embedding";

/** Fires `change` whenever there is something else to show, and `stored` when a search may find more. */
export const imports = Object.assign(new EventTarget(), {
  /** @type {Job[]} */
  jobs: [],
  /** @type {{done: number, pending: number} | null} Null unless it is under way. */
  embedding: null,
  /** @type {unknown} */
  embeddingError: null,
});

/** @type {(type: "change" | "stored") => void} */
export const announce = (type) => void imports.dispatchEvent(new Event(type));
const pause = () => new Promise((resolve) => setTimeout(resolve, POLL));
const isImporting = () => imports.jobs.some(({ state }) => state !== "ended");

let queue = Promise.resolve();

/**
 * @param {string} name
 * @param {Job["open"]} open
 * @param {Job["how"]} how
 */
export function enqueue(name, open, how = {}, from = viewpoint()) {
  /** @type {Job} */
  const job = { name, open, from, how, state: "waiting", sent: 0, stored: 0, fresh: {} };
  imports.jobs.push(job);
  announce("change");
  queue = queue.then(() => run(job));
}

/**
 * @param {Job} job
 * @param {Blob} file
 */
function send(job, file) {
  const changed = file instanceof File ? new Date(file.lastModified).toISOString() : null;
  return upload(file, { query: { name: job.name, changed, ...job.how }, from: job.from }, (share) => {
    job.sent = share;
    announce("change");
  });
}

/** @param {Job} job */
async function run(job) {
  job.state = "running";
  announce("change");
  try {
    /** @type {[Blob, Status]} */
    const [file, { messages, sources }] = await Promise.all([job.open(), call("GET", "status")]);
    // A failure here is the upload's too, which reports it.
    follow(job, messages).catch(() => {});
    job.report = await send(job, file).catch((error) => {
      // A folder or a zip with documents alone can only have been meant for those.
      if (job.how.documents || !/--documents|Ask for documents/.test(error.message)) throw error;
      job.how.documents = true;
      return send(job, file);
    });
    /** @type {Status} */
    const after = await call("GET", "status");
    for (const [source, count] of Object.entries(after.sources)) job.fresh[source] = count - (sources[source] ?? 0);
  } catch (error) {
    job.error = error;
  }
  job.state = "ended";
  announce("change");
  announce("stored");
  if (job.report?.pending || job.stored > 0) embedPending();
}

/**
 * @param {Job} job
 * @param {number} before How many messages the store held.
 */
async function follow(job, before) {
  for (await pause(); job.state === "running"; await pause()) {
    /** @type {Status} */
    const { messages } = await call("GET", "status");
    if (job.state !== "running" || messages - before <= job.stored) continue;
    job.stored = messages - before;
    announce("change");
    announce("stored");
  }
}

export async function embedPending() {
  if (imports.embedding) return;
  const progress = { done: 0, pending: 1 };
  Object.assign(imports, { embedding: progress, embeddingError: null });
  sessionStorage.setItem(EMBEDDING, "on");
  try {
    while (progress.pending > 0) {
      announce("change");
      // The words come first. They also decide which model the store needs.
      while (isImporting()) await pause();
      /** @type {{embedded: number, pending: number}} */
      const { embedded, pending } = await call("POST", "embed");
      Object.assign(progress, { done: progress.done + embedded, pending });
      // Another program has taken what is left.
      if (embedded === 0 && pending > 0) await pause();
    }
    sessionStorage.removeItem(EMBEDDING);
  } catch (error) {
    imports.embeddingError = error;
  }
  imports.embedding = null;
  announce("change");
  announce("stored");
}

export function carryOn() {
  addEventListener("beforeunload", (event) => isImporting() && event.preventDefault());
  if (sessionStorage.getItem(EMBEDDING)) embedPending();
}
