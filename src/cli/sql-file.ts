import { existsSync, readFileSync, statSync } from "node:fs";
import { UserError } from "../values/errors.ts";

const MAX_FILE_MB = 32;
/** What SQL Server Management Studio's two "Unicode" choices start a file with. */
const ENCODING_BY_MARK: Record<string, string> = { fffe: "utf-16le", feff: "utf-16be" };

/** `given` is SQL, or the path of a file of it. */
export function readSql(given: string): string {
  const refuse = (cause: string): UserError => new UserError("UnreadableFile", `${given} ${cause}`);
  if (!existsSync(given)) {
    if (/^[^\n]*\.sql$/i.test(given)) throw refuse("does not exist.");
    return given;
  }
  const stats = statSync(given);
  if (stats.isDirectory()) throw refuse("is a folder. Name a file, or give the SQL itself.");
  if (stats.size > MAX_FILE_MB * 2 ** 20) throw refuse(`is larger than the limit of ${MAX_FILE_MB} MB.`);
  const text = decode(readFileSync(given));
  // UTF-16 with no mark passes for UTF-8 that is full of NULs.
  if (text !== undefined && !text.includes("\0")) return text;
  throw refuse("is not UTF-8 text, nor UTF-16 with a byte order mark. Save it as UTF-8.");
}

function decode(bytes: Buffer): string | undefined {
  try {
    return new TextDecoder(ENCODING_BY_MARK[bytes.toString("hex", 0, 2)], { fatal: true }).decode(bytes);
  } catch {
    return undefined;
  }
}
