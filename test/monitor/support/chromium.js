// JavaScript, because the benchmark starts it too.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

const PROGRAMS = ["chromium", "chromium-browser", "google-chrome", "chrome.exe"];

/** With these it contacts nothing by itself. */
const QUIET = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
];

function findChromium() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const onPath = PROGRAMS.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  const found = process.env.MILLRACE_CHROMIUM || onPath;
  if (!found) throw new Error("Chromium is not on PATH. Install it, or set MILLRACE_CHROMIUM to its path.");
  return found;
}

export const launchChromium = () => chromium.launch({ executablePath: findChromium(), args: QUIET });
