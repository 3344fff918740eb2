// What the browser keeps: the token and the viewpoint for this tab, and the theme for this address.

/** Moves a token from the address into the tab's storage, so that it is not bookmarked or shared. */
export function takeToken() {
  const given = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!location.hash.startsWith("#token=") || given === null) return;
  sessionStorage.setItem("token", given);
  history.replaceState(null, "", "#/search");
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
