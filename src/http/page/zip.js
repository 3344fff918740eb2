// Packs a folder as a zip, so that the server reads it as it does any export. The files are not copied or compressed.

import { t } from "./words.js";

const MOST_FILES = 0xfffe;
const MOST_BYTES = 0xfffffffe;
const VERSION = 20;
const NAMES_ARE_UTF8 = 0x800;

const CRC_TABLE = Int32Array.from({ length: 256 }, (_, byte) => {
  let crc = byte;
  for (let bit = 0; bit < 8; bit++) crc = crc & 1 ? (crc >>> 1) ^ 0xedb88320 : crc >>> 1;
  return crc;
});

/** @param {File} file */
async function checksum(file) {
  let crc = -1;
  const reader = file.stream().getReader();
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const bytes = read.value;
    for (let at = 0; at < bytes.length; at++) crc = CRC_TABLE[(crc ^ bytes[at]) & 0xff] ^ (crc >>> 8);
  }
  return ~crc;
}

/** @type {(number: number) => number[]} */
const u16 = (number) => [number & 0xff, (number >>> 8) & 0xff];
/** @type {(number: number) => number[]} */
const u32 = (number) => [...u16(number), ...u16(number >>> 16)];

/** @param {Date} date */
function dosTime(date) {
  const time = (date.getHours() << 11) | (date.getMinutes() << 5) | (date.getSeconds() >> 1);
  const day = (Math.max(0, date.getFullYear() - 1980) << 9) | ((date.getMonth() + 1) << 5) | date.getDate();
  return [...u16(time), ...u16(day)];
}

/** @param {[path: string, file: File][]} members */
export async function zip(members) {
  /** @type {BlobPart[]} */
  const contents = [];
  const directory = [];
  let offset = 0;
  for (const [path, file] of members) {
    const name = [...new TextEncoder().encode(path)];
    const sizes = [u32(await checksum(file)), u32(file.size), u32(file.size), u16(name.length), u16(0)];
    const about = [u16(VERSION), u16(NAMES_ARE_UTF8), u16(0), dosTime(new Date(file.lastModified)), ...sizes].flat();
    const header = Uint8Array.from([u32(0x04034b50), about, name].flat());
    const noCommentOrAttributes = new Array(10).fill(0);
    directory.push(
      Uint8Array.from([u32(0x02014b50), u16(VERSION), about, noCommentOrAttributes, u32(offset), name].flat()),
    );
    contents.push(header, file);
    offset += header.length + file.size;
    if (offset > MOST_BYTES || directory.length > MOST_FILES) throw new Error(t("error.hugeFolder"));
  }
  const size = directory.reduce((sum, { length }) => sum + length, 0);
  const end = [u32(0x06054b50), u32(0), u16(members.length), u16(members.length), u32(size), u32(offset), u16(0)];
  return new Blob([...contents, ...directory, Uint8Array.from(end.flat())]);
}
