// Calls the server's /v1 routes.

import { token, viewpoint } from "./session.js";

export class ApiError extends Error {
  /**
   * @param {number} status The HTTP status, or 0 if nothing answered.
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @typedef {Record<string, string | number | boolean | null | undefined>} Query */
/** @typedef {{query?: Query, body?: object, signal?: AbortSignal}} Options */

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
 * @param {string} method
 * @param {string} path
 * @param {Options} options
 */
async function send(method, path, { query, body, signal }) {
  // A header cannot carry other characters, and fetch would report them as it does a stopped server.
  if (!/^[!-~]+$/.test(token() ?? "")) throw new ApiError(401, "This tab has no token. Run `ibid ui`.");
  const response = await fetch(`/v1/${path}${queryString({ in: viewpoint(), ...query })}`, {
    method,
    signal,
    headers: { Authorization: `Bearer ${token()}`, ...(body && { "Content-Type": "application/json" }) },
    body: body && JSON.stringify(body),
  }).catch(() => {
    signal?.throwIfAborted();
    throw new ApiError(0, "The server does not answer. Start it again with `ibid ui`.");
  });
  if (response.ok) return response;
  const reply = await response.json().catch(() => null);
  throw new ApiError(response.status, reply?.error?.message ?? `The server answered with status ${response.status}.`);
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
