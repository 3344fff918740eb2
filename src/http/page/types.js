// The shapes of the API's JSON, as far as the page reads them. Only the type checker loads this file.

/** @typedef {[start: number, end: number]} ByteRange In UTF-8 bytes. */

/** @typedef {{text: string, start: number}} TextBlock */
/** @typedef {{tag: string, children?: Block[], href?: string, language?: string}} TagBlock */
/** @typedef {TextBlock | TagBlock} Block */

/**
 * @typedef {object} Message
 * @property {string} chat_id
 * @property {string} message_id
 * @property {string} cite
 * @property {string} role
 * @property {string} text
 * @property {string | null} time
 * @property {string} [speaker]
 * @property {string} [title]
 * @property {string} [project]
 * @property {string} [source]
 * @property {string} [branch]
 * @property {string} [kind]
 * @property {string} [url]
 * @property {boolean} [masked]
 * @property {Block[]} [blocks]
 */

/** @typedef {{start: number, end: number}} Sentence */
/** @typedef {Message & {start: number, matches: ByteRange[], closest?: Sentence, answer?: {text: string}}} Hit */
/** @typedef {{hits: Hit[], pending: number, weak: boolean, warnings?: string[]}} Results */
/** @typedef {{messages: Message[], offset: number, total: number}} ChatPage */

/**
 * @typedef {object} Chat
 * @property {string} chat_id
 * @property {string} source
 * @property {string | null} title
 * @property {string | null} project
 * @property {number} messages
 * @property {string | null} updated
 */

/** @typedef {{cite: string, chat_id: string, quote: string, time: string | null}} Evidence */

/**
 * @typedef {object} Memory
 * @property {string} id
 * @property {string} text
 * @property {string} statement
 * @property {string} kind
 * @property {string} topic
 * @property {"current" | "suggested" | "superseded" | "elapsed" | "muted"} status
 * @property {string} origin
 * @property {string} attributed_to
 * @property {string | null} project
 * @property {string} said
 * @property {string} [superseded_by]
 * @property {number} version
 * @property {"auto" | "pinned" | "lowered"} pin
 * @property {boolean} background
 * @property {boolean} sensitive
 * @property {Evidence[]} evidence
 */

/** @typedef {{version: number, time: string, reason: string, text: string, status: string}} Version */
/** @typedef {{topic: string, memories: Memory[]}} Topic */
/** @typedef {{topics: Topic[], background: number, prose?: {heading: string, text: string}[]}} Summary */
/** @typedef {{action: string, id: string, text: string, reason: string, quotes: string[]}} Change */
/** @typedef {{id: number, time: string, dreamer: string, undone: boolean, changes: Change[]}} Dream */
/** @typedef {{chats: number, pending: number, withheld: number, changes: Change[], warnings: string[]}} DreamReport */
/** @typedef {{name: string, mode: string, chats: number}} Project */
/** @typedef {Record<string, boolean | number | null>} Settings */

/**
 * @typedef {object} Status
 * @property {number} chats
 * @property {number} messages
 * @property {number} bytes
 * @property {Record<string, number>} sources
 * @property {string | null} model
 */

/**
 * Fills `root`, and resolves once there is something to read. `signal` aborts when the user goes elsewhere.
 * @typedef {(root: HTMLElement, params: URLSearchParams, signal: AbortSignal) => Promise<void>} View
 */

export {};
