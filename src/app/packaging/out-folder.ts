// A package appears whole or not at all, and replaces nothing but an earlier package.
import { existsSync, readdirSync, realpathSync, statSync } from "node:fs";
import { mkdir, mkdtemp, rename, rm } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { asList } from "../../definitions/fields.ts";
import { readJsonFile } from "../../definitions/json-file.ts";
import { UserError } from "../../values/errors.ts";
import { filesUnder, writeJson } from "./files.ts";

/** Lists the files that were written, so that a later package can tell them from the user's. */
const RECORD = ".millrace-package.json";
/** Left by a look at the folder, on macOS and Windows. */
const LITTER = /(?:^|\/)(?:\.DS_Store|Thumbs\.db)$/;

/** The steps from `outer` to `inner`; undefined when it is not inside. */
export function stepsWithin(outer: string, inner: string): string[] | undefined {
  const path = relative(realPathOf(outer), realPathOf(inner));
  const steps = path.split(sep);
  return isAbsolute(path) || steps[0] === ".." ? undefined : steps;
}

/** Its last steps need not exist. */
function realPathOf(path: string): string {
  const full = resolve(path);
  if (existsSync(full)) return realpathSync(full);
  return dirname(full) === full ? full : join(realPathOf(dirname(full)), basename(full));
}

export function refuseFolder(out: string, cause: string): never {
  throw new UserError("InvalidOutFolder", `${out} ${cause}. Give --out a new or empty folder.`);
}

async function checkReplaceable(out: string): Promise<void> {
  if (stepsWithin(out, ".")) refuseFolder(out, "holds the working folder, which cannot be replaced");
  if (!existsSync(out)) return;
  if (!statSync(out).isDirectory()) refuseFolder(out, "is a file");
  const { value } = readJsonFile(join(out, RECORD), RECORD);
  const written = new Set([RECORD, ...asList(value)]);
  const present = value === undefined ? readdirSync(out) : await filesUnder(out);
  const foreign = present.find((file) => !written.has(file) && !LITTER.test(file));
  if (foreign !== undefined) refuseFolder(out, `holds ${foreign}, which is no part of an earlier package`);
}

/** `write` fills an empty folder, which then takes the place of `out`. */
export async function replaceFolder<T>(out: string, write: (folder: string) => Promise<T>): Promise<T> {
  await checkReplaceable(out);
  const target = realPathOf(out);
  await mkdir(dirname(target), { recursive: true });
  // Beside the target, because a rename cannot cross disks.
  const scratch = await mkdtemp(join(dirname(target), `.${basename(target)}-`));
  const [fresh, earlier] = [join(scratch, "fresh"), join(scratch, "earlier")];
  try {
    await mkdir(fresh);
    const result = await write(fresh);
    await writeJson(join(fresh, RECORD), await filesUnder(fresh));
    // Writing takes long enough for the user to have put something there.
    await checkReplaceable(out);
    if (existsSync(target)) await rename(target, earlier);
    await rename(fresh, target).catch(async (error: unknown) => {
      if (existsSync(earlier)) await rename(earlier, target);
      throw error;
    });
    return result;
  } finally {
    await rm(scratch, { recursive: true, force: true, maxRetries: 3 });
  }
}
