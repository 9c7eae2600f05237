// The manual's pages, and the parts of their Markdown that are checked.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

export const ROOT = join(import.meta.dirname, "../..");

const FENCED = /(?:^ *<!-- (.*) -->\n+)?^( *)```(\w*)\n([^]*?)^\2```$/gm;

export function markdownIn(folder: string): string[] {
  return readdirSync(join(ROOT, folder), { recursive: true, encoding: "utf8" })
    .filter((path) => path.endsWith(".md"))
    .map((path) => `${folder}/${path.replaceAll("\\", "/")}`);
}

/** By their paths from the root. */
export const PAGES = ["README.md", ...markdownIn("docs")];

export const textOf = (page: string) => readFileSync(join(ROOT, page), "utf8");

export const proseOf = (page: string) => textOf(page).replace(FENCED, "");

/** `note` is the comment just above a block, which readers do not see. */
export function blocksOf(page: string, wanted: string) {
  return [...textOf(page).matchAll(FENCED)]
    .filter(([, , , language]) => language === wanted)
    .map(([, note = "", , , text]) => ({ note, text }));
}
