// Calls the server's /v1 routes.

import { access, token, viewpoint } from "./session.js";
import { t } from "./words.js";

export class ApiError extends Error {
  /**
   * @param {number} status The HTTP status, or 0 if nothing answered.
   * @param {{error?: {message: string}} | null} [reply]
   */
  constructor(status, reply) {
    super(reply?.error?.message ?? (status ? t("error.status", { status }) : t("error.stopped")));
    this.status = status;
  }
}

/** @typedef {Record<string, string | number | boolean | null | undefined>} Query */
/**
 * @typedef {object} Options
 * @property {Query} [query]
 * @property {object} [body]
 * @property {AbortSignal} [signal]
 * @property {string | null} [from] In place of the tab's viewpoint: a project, "" for the account, null for the server's.
 */

/**
 * Leaves out the values that are empty.
 * @param {Query} query
 */
export function queryString(query) {
  const given = Object.entries(query).filter(([, value]) => value != null && value !== "");
  const text = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return text && `?${text}`;
}

/**
 * @param {string} path
 * @param {Options} options
 */
function url(path, { query, from = viewpoint() }) {
  const scope = from === null || access.fixed ? {} : from ? { in: from } : { account: true };
  return `/v1/${path}${queryString({ ...scope, ...query })}`;
}

function authorization() {
  // A header cannot carry other characters, and fetch would report them as it does a stopped server.
  if (!/^[!-~]+$/.test(token() ?? "")) throw new ApiError(401);
  return `Bearer ${token()}`;
}

/**
 * @param {string} method
 * @param {string} path
 * @param {Options} options
 */
async function send(method, path, options) {
  const { body, signal } = options;
  const response = await fetch(url(path, options), {
    method,
    signal,
    headers: { Authorization: authorization(), ...(body && { "Content-Type": "application/json" }) },
    body: body && JSON.stringify(body),
  }).catch(() => {
    signal?.throwIfAborted();
    throw new ApiError(0);
  });
  if (response.ok) return response;
  throw new ApiError(response.status, await response.json().catch(() => null));
}

/**
 * Rejects once `signal` has aborted, even if the reply is in, so that a stale one is never shown.
 * @template T
 * @param {string} method
 * @param {string} path
 * @param {Options} options
 * @returns {Promise<T>}
 */
export async function call(method, path, options = {}) {
  const reply = await (await send(method, path, options)).json();
  options.signal?.throwIfAborted();
  return reply;
}

/**
 * Unlike fetch, XMLHttpRequest tells how much it has sent.
 * @param {Blob} file
 * @param {Options} options
 * @param {(share: number) => void} onSent
 * @returns {Promise<import("./types.js").ImportReport>}
 */
export function upload(file, options, onSent) {
  return new Promise((resolve, reject) => {
    const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
    request.open("POST", url("import", options));
    request.setRequestHeader("Authorization", authorization());
    request.upload.addEventListener("progress", ({ loaded, total }) => onSent(total ? loaded / total : 1));
    request.addEventListener("loadend", () =>
      request.status === 200 ? resolve(request.response) : reject(new ApiError(request.status, request.response)),
    );
    request.send(file);
  });
}

/**
 * A plain link cannot carry the token, so the file is fetched first.
 * @param {string} path
 * @param {string} name
 */
export async function download(path, name) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await (await send("GET", path, {})).blob());
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
