// What the browser keeps: the token and the viewpoint for this tab, and the theme for this address.

/** Moves a token from the address into the tab's storage, so that it is not bookmarked or shared. */
export async function takeToken() {
  const [, kind, given] = /^#(token|once)=([^&]*)/.exec(location.hash) ?? [];
  if (given === undefined) return;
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

export function token() {
  return sessionStorage.getItem("token");
}

/** The project that the page looks from, as `--in` does. Empty for the account. */
export function viewpoint() {
  return sessionStorage.getItem("viewpoint") ?? "";
}

/** @param {string} project */
export function setViewpoint(project) {
  sessionStorage.setItem("viewpoint", project);
}

export function theme() {
  return localStorage.getItem("theme") ?? "system";
}

/** @param {string} name */
export function setTheme(name) {
  localStorage.setItem("theme", name);
  document.documentElement.dataset.theme = name;
}
