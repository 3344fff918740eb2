// What the browser keeps: the token and the viewpoint for this tab, and the theme and the language for this machine.

/** How long a new tab waits for another to answer, before it says that it needs its link. */
const PATIENCE = 700;
/** Lets the tab that was just used answer before the others. */
const HEAD_START = 150;
const YEAR = 365 * 24 * 60 * 60;

/** Only pages of this very origin, port included, in this browser profile, can hear it. */
const tabs = new BroadcastChannel("session");
let lastUsed = Number.NEGATIVE_INFINITY;

/** @type {import("./types.js").Session} What the server says of this tab's token. */
export const access = { project: null, fixed: false, now: null };

/** Moves a token from the address into the tab's storage, so that it is not bookmarked or shared. */
export async function takeToken() {
  const [, kind, given] = /^#(token|once)=([^&]*)/.exec(location.hash) ?? [];
  if (given === undefined) return token() ?? borrow();
  history.replaceState(null, "", "#/search");
  const taken = kind === "once" ? await redeem(given) : given;
  // A spent code is kept as a token that fails, so that the page can say why.
  sessionStorage.setItem("token", taken ?? token() ?? given);
}

/**
 * @param {string} code It works once, since a browser's arguments can be read by others.
 * @returns {Promise<string | undefined>}
 */
function redeem(code) {
  return fetch("/handover", { method: "POST", headers: { Authorization: `Bearer ${code}` } })
    .then((response) => response.json())
    .then((reply) => reply.token)
    .catch(() => undefined);
}

/** Asks the open tabs for their token. A cookie would go to every port, and local storage would outlive the tabs. */
function borrow() {
  tabs.postMessage({ asks: true });
  return new Promise((resolve) => {
    tabs.addEventListener("message", () => token() && resolve(undefined));
    setTimeout(resolve, PATIENCE);
  });
}

/**
 * Answers the new tabs that ask, once the server has accepted this one's token.
 * @param {() => boolean} isAccepted
 * @param {() => void} onBorrowed
 */
export function shareWithTabs(isAccepted, onBorrowed) {
  for (const type of ["pointerdown", "keydown"]) addEventListener(type, () => (lastUsed = performance.now()), true);
  tabs.addEventListener("message", ({ data }) => {
    if (data.asks && isAccepted()) {
      const answer = () => tabs.postMessage({ token: token(), viewpoint: viewpoint() });
      if (performance.now() - lastUsed < 10_000) answer();
      else setTimeout(answer, HEAD_START);
    } else if (data.token && !token()) {
      sessionStorage.setItem("token", data.token);
      setViewpoint(data.viewpoint);
      onBorrowed();
    }
  });
}

export function token() {
  return sessionStorage.getItem("token");
}

/** The project that the page looks from, as `--in` does. Empty for the account. */
export function viewpoint() {
  return (access.fixed ? access.project : (sessionStorage.getItem("viewpoint") ?? access.project)) ?? "";
}

/** @param {string} project */
export function setViewpoint(project) {
  sessionStorage.setItem("viewpoint", project);
}

/**
 * These are cookies, which hold for every port: `ibid ui` has another each time.
 * @param {"theme" | "language"} name
 */
export function preference(name) {
  return new RegExp(`(?:^|; )ibid-${name}=(\\w+)`).exec(document.cookie)?.[1] ?? "system";
}

/**
 * @param {"theme" | "language"} name
 * @param {string} value
 */
export function setPreference(name, value) {
  // biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store API is missing where the page is served over HTTP.
  document.cookie = `ibid-${name}=${value}; max-age=${YEAR}; samesite=strict`;
}

export function applyTheme() {
  document.documentElement.dataset.theme = preference("theme");
}
