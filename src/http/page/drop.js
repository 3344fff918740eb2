// Takes the files and folders that are dropped anywhere on the page, or chosen in its dialog.

import { h } from "./dom.js";
import { enqueue } from "./imports.js";
import { zip } from "./zip.js";

/** @typedef {[path: string, file: File]} Member */

/** An export's media can take gigabytes, and hold no words. */
const MEDIA = /\.(dat|gif|heic|jpe?g|m4a|mov|mp3|mp4|png|wav|webm|webp)$/i;
const CLUTTER = /(^|\/)(\.git|node_modules)(\/|$)/;

/**
 * @param {FileSystemEntry} entry
 * @returns {Promise<Member[]>}
 */
async function walk(entry) {
  if (CLUTTER.test(entry.name)) return [];
  if (entry.isFile) {
    const file = await new Promise((...settle) => /** @type {FileSystemFileEntry} */ (entry).file(...settle));
    return [[entry.fullPath.slice(1), file]];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const members = [];
  // Each call gives only some of them.
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const entries = await new Promise((...settle) => reader.readEntries(...settle));
    if (entries.length === 0) return members.flat();
    for (const inner of entries) members.push(await walk(inner));
  }
}

/** @param {Member[]} members Their paths begin with the folder's name. */
function packed(members) {
  const wanted = members.filter(([path]) => !MEDIA.test(path) && !CLUTTER.test(path));
  return zip(wanted.map(([path, file]) => [path.slice(path.indexOf("/") + 1), file]));
}

/** @param {boolean} isFolder */
export function choose(isFolder) {
  const input = h("input", { type: "file", multiple: true, webkitdirectory: isFolder });
  input.addEventListener("change", () => {
    const files = [...(input.files ?? [])];
    if (!isFolder) for (const file of files) enqueue(file.name, async () => file);
    else if (files.length > 0) {
      const [folder] = files[0].webkitRelativePath.split("/");
      enqueue(folder, () => packed(files.map((file) => [file.webkitRelativePath, file])));
    }
  });
  input.click();
}

export function acceptDrops() {
  const holdsFiles = (/** @type {DragEvent} */ event) => event.dataTransfer?.types.includes("Files");
  const light = (/** @type {boolean} */ isOver) => document.body.classList.toggle("dropping", isOver);
  addEventListener("dragover", (event) => {
    if (!holdsFiles(event)) return;
    event.preventDefault();
    light(true);
  });
  addEventListener("dragleave", ({ relatedTarget }) => relatedTarget || light(false));
  addEventListener("drop", (event) => {
    if (!holdsFiles(event)) return;
    event.preventDefault();
    light(false);
    for (const item of event.dataTransfer?.items ?? []) {
      const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
      if (entry?.isDirectory) enqueue(entry.name, async () => packed(await walk(entry)));
      else if (file) enqueue(file.name, async () => file);
    }
  });
}
