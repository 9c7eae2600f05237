// How numbers, times, paths and commands read in every report.
import { basename, isAbsolute, relative } from "node:path";
import { timeText } from "../../triggers/wording.ts";
import { styled, type Text } from "../text.ts";

const STATUS_WIDTH = "InProgress".length;
/** Indents that put text under the name which follows a status, in lines without and with a time. */
export const UNDER_NAME = " ".repeat(STATUS_WIDTH + 1);
export const UNDER_TIMED_NAME = " ".repeat("2026-01-15T09:30:00Z ".length) + UNDER_NAME;
const GOOD_STATUSES = ["Succeeded", "Started"];
const BAD_STATUSES = ["Failed", "TimedOut", "Blocked"];
const NEUTRAL_STATUSES = ["InProgress", "Inprogress", "Fired"];
const QUIET_STATUSES = ["NotRun", "Pending", "Inactive"];

export function statusText(status: string): Text {
  const padded = status.padEnd(STATUS_WIDTH);
  if (NEUTRAL_STATUSES.includes(status)) return styled("cyan", padded);
  if (QUIET_STATUSES.includes(status)) return styled("dim", padded);
  if (GOOD_STATUSES.includes(status)) return styled("green", padded);
  return styled(BAD_STATUSES.includes(status) ? "red" : "yellow", padded);
}

/** `toLocaleString` would load the locale data, which takes longer than a short run. */
export function grouped(count: number): string {
  return String(count).replace(/\B(?=(?:\d{3})+$)/g, ",");
}

export function counted(count: number, noun: string): string {
  return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function durationText(durationMs: number | null): string {
  if (durationMs === null) return "";
  if (durationMs < 1000) return `${durationMs} ms`;
  if (durationMs < 60_000) return `${(durationMs / 1000).toFixed(1)} s`;
  const seconds = Math.round(durationMs / 1000);
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  const minutes = Math.round(seconds / 60);
  const hours = Math.floor(minutes / 60);
  return hours < 48 ? `${hours} h ${minutes % 60} min` : counted(Math.round(hours / 24), "day");
}

export function sizeText(bytes: number): string {
  const units = ["kB", "MB", "GB", "TB"];
  const power = Math.min(Math.floor(Math.log10(bytes) / 3), units.length);
  return power < 1 ? counted(bytes, "byte") : `${(bytes / 1000 ** power).toFixed(1)} ${units[power - 1]}`;
}

export { timeText };

export function windowText(start: number | string, end: number | string): string {
  return `window ${timeText(start)} to ${timeText(end)}`;
}

/** From the working folder, when it is inside it. */
export function pathText(path: string): string {
  const inside = relative(".", path);
  return inside.startsWith("..") || isAbsolute(inside) ? path : inside || ".";
}

/** A command to copy, which calls Millrace the way this process was called. */
export function commandText(...words: string[]): string {
  const script = process.argv[1] ?? "";
  const installed = process.env.npm_command === "exec" ? ["npx", "millrace"] : ["millrace"];
  const program = basename(script) === "main.js" ? ["node", pathText(script)] : installed;
  return [...program, ...words].map(shellWord).join(" ");
}

/** Quoted so that a shell takes it as it is. Double quotes, which every shell knows, serve where they can. */
export function shellWord(word: string): string {
  const isWindows = process.platform === "win32";
  if ((isWindows ? /^[\w:=./\\-]+$/ : /^[\w@:=./-]+$/).test(word)) return word;
  if (!(isWindows ? /["$`]/ : /["$`\\!]/).test(word)) return `"${word}"`;
  return `'${word.replaceAll("'", isWindows ? "''" : String.raw`'\''`)}'`;
}
