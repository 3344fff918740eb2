// The shapes of the API's JSON, as far as the page reads them. Only the type checker loads this file.

/** @typedef {[start: number, end: number]} ByteRange In UTF-8 bytes. */

/** @typedef {{text: string, start: number}} TextBlock */
/** @typedef {{tag: string, children?: Block[], href?: string, language?: string, first?: number, number?: number}} TagBlock */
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
 * @property {number} [seq]
 * @property {string} [file]
 * @property {number} [page]
 * @property {string} [heading]
 * @property {string} [folder]
 * @property {string[]} [files]
 * @property {boolean} [masked]
 * @property {boolean} [removed]
 * @property {boolean} [superseded]
 * @property {Block[]} [blocks]
 */

/** @typedef {{start: number, end: number}} Sentence */
/** @typedef {Message & {start: number, matches: ByteRange[], closest?: Sentence, answer?: {text: string}}} Hit */

/**
 * @typedef {object} Matches
 * @property {Hit[]} hits
 * @property {number} total
 * @property {number} with_words
 * @property {[second: number, count: number][]} times
 * @property {number} pending
 * @property {boolean} weak
 * @property {string[]} [warnings]
 */

/** @typedef {{text: string, cite: string}} Quotation */

/**
 * @typedef {object} ChatRecord
 * @property {Quotation | null} asked
 * @property {Quotation[]} outcome
 * @property {Quotation[]} left_open
 * @property {string[]} files
 * @property {string | null} branch
 */

/** @typedef {{chat: Chat, messages: Message[], offset: number, total: number}} ChatPage */

/**
 * @typedef {object} Chat
 * @property {string} chat_id
 * @property {string} source
 * @property {string | null} title
 * @property {string | null} project
 * @property {number} messages
 * @property {string | null} updated
 * @property {"chat" | "document" | "mail" | "event"} kind
 * @property {"normal" | "no-memory"} mode
 * @property {string} [url]
 * @property {ChatRecord} record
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

/** @typedef {Memory & {joined?: string, replaced?: {text: string}[]}} Saved */
/** @typedef {{text: string, tokens: number, memories: Memory[], passages: Hit[], warnings?: string[]}} Pack */
/** @typedef {{version: number, time: string, reason: string, text: string, status: string}} Version */
/** @typedef {{topic: string, memories: Memory[]}} Topic */
/** @typedef {{topics: Topic[], background: number, prose?: {heading: string, text: string}[]}} Summary */
/** @typedef {{action: string, id: string, text: string, reason: string, quotes: string[]}} Change */
/** @typedef {{id: number, time: string, dreamer: string, undone: boolean, changes: Change[]}} Dream */
/** @typedef {{chats: number, pending: number, withheld: number, changes: Change[], warnings: string[]}} DreamReport */
/** @typedef {{name: string, mode: string, chats: number}} Project */
/** @typedef {Record<string, boolean | number | null>} Settings */
/** @typedef {{project: string | null, fixed: boolean, now: string | null}} Session */
/** @typedef {{messages: number, sources: Record<string, number>}} Status */
/** @typedef {{chats: number, messages: number, earlier: number, sources: Record<string, number>}} Holdings */
/** @typedef {{chats: number, messages: number, memories: number}} Loss */

/**
 * @typedef {object} ForgetReport
 * @property {number} chats
 * @property {number} messages
 * @property {number} copies
 * @property {Chat[]} erased_chats
 * @property {Chat[]} trimmed_chats
 * @property {number} titles
 * @property {string[]} quoted_by
 * @property {string[]} memories
 * @property {number} memories_kept
 * @property {string[]} set_aside
 * @property {boolean} purged
 */

/**
 * @typedef {object} ImportReport
 * @property {number} chats
 * @property {number} messages
 * @property {number} added
 * @property {number} skipped
 * @property {Record<string, number>} skipped_because
 * @property {number} masked
 * @property {number} pending
 * @property {number} memories
 * @property {Change[]} [memory]
 * @property {string[]} warnings
 */

/**
 * Fills `root`, and resolves once there is something to read. `signal` aborts when the user goes elsewhere.
 * @typedef {(root: HTMLElement, params: URLSearchParams, signal: AbortSignal) => Promise<void>} View
 */

export {};
