// Codecs work in UTF-8. Other encodings are converted on the way in and out.
import { isUtf8 } from "node:buffer";
import type { Section } from "../connectors/section.ts";
import { LINE_FEED } from "../rows/ascii.ts";
import { DataError } from "../rows/data-error.ts";
import { UserError } from "../values/errors.ts";
import { property } from "../values/value.ts";
import { recognise } from "./compression/signatures.ts";
import type { InputFile } from "./format.ts";
import { lazy } from "./lazy.ts";

export interface Encoding {
  /** As the user wrote it. */
  name: string;
  /** As iconv-lite knows it. */
  label: string;
  isUtf8: boolean;
  writesMark: boolean;
}

/** Thrown after the text before the bad bytes has been given, so that the reader can name the line. */
export class InvalidBytes extends Error {}

type TextFile = Pick<InputFile, "address" | "chunks">;

export const ENCODING_ADVICE =
  "Set the dataset's encodingName to the file's encoding, such as WINDOWS-1252 or UTF-16.";

const loadIconv = lazy(() => import("iconv-lite"));

const MARK = "\uFEFF";
const UTF8_MARK = Buffer.from(MARK);
const SLICE_BYTES = 512 * 1024;

// Those of ADF's names that iconv-lite has. Asking it would load its tables for every check.
const SUPPORTED = [
  /^utf(?:7|8|8withoutbom|(?:16|32)(?:[lb]e)?)$/,
  /^(?:(?:us)?ascii|latin1|koi8[ru]|iso8859(?:[1-9]|1[0134-6]))$/,
  /^(?:big5|euc(?:jp|kr)|gb(?:k|2312|18030)|shiftjis|iso2022jp)$/,
  /^(?:(?:windows|cp)(?:874|125[0-8])|(?:ibm|cp)(?:437|737|775|85[02578]|86[0-69]))$/,
];

// iconv-lite follows browsers, which take these names for Windows code pages.
const EXACT_LABELS: Record<string, string> = {
  ascii: "cp20127",
  usascii: "cp20127",
  latin1: "cp28591",
  iso88591: "cp28591",
  iso88599: "cp28599",
};

export function readEncoding(settings: Section): Encoding {
  const written = settings.text("encodingName")?.trim() || undefined;
  const name = written ?? "UTF-8";
  const key = name.toLowerCase().replace(/[^a-z0-9]/g, "");
  if (!SUPPORTED.some((names) => names.test(key))) {
    const fix = "Check its spelling, or convert the files to UTF-8.";
    settings.unsupported("encodingName", "setting:encodingName", `the encoding "${name}"`, fix);
  }
  const writesMark = written !== undefined && /^utf(?:8|16|32)(?:[lb]e)?$/.test(key);
  return { name, label: property(EXACT_LABELS, key) ?? key, isUtf8: key.startsWith("utf8"), writesMark };
}

/** Valid UTF-8 with no byte order mark, in chunks small enough to parse without holding up the event loop. */
export function toUtf8(file: TextFile, encoding: Encoding): AsyncIterable<Buffer> {
  return encoding.isUtf8 ? validated(sliced(file)) : decoded(sliced(file), encoding);
}

/** Each chunk must hold whole characters. */
export async function* fromUtf8(
  chunks: AsyncIterable<Buffer>,
  encoding: Encoding,
  address: string,
): AsyncGenerator<Buffer> {
  if (encoding.isUtf8) {
    let mark = encoding.writesMark ? [UTF8_MARK] : [];
    for await (const chunk of chunks) {
      yield* [...mark, chunk];
      mark = [];
    }
    return;
  }
  const { getEncoder } = await loadIconv();
  let [text, firstLine] = ["", 1];
  const lineAt = (end: number): number => firstLine + text.slice(0, end).split("\n").length - 1;
  const encoder = getEncoder(encoding.label, {
    addBOM: encoding.writesMark,
    invalidCharHandler(character: string): never {
      throw new DataError(
        "InvalidEncoding",
        (data) =>
          `${address}, line ${lineAt(text.indexOf(character))}: ${encoding.name} has no character "${data(character)}". ` +
          "Change the sink dataset's encodingName, for example to UTF-8.",
      );
    },
  });
  for await (const chunk of chunks) {
    [firstLine, text] = [lineAt(text.length), chunk.toString()];
    yield encoder.write(text) ?? Buffer.alloc(0);
  }
  yield encoder.end() ?? Buffer.alloc(0);
}

/** For the line of invalid bytes, from the text that a reader still holds. */
export function countLineFeeds(texts: readonly Buffer[]): number {
  return Buffer.concat(texts).reduce((sum, byte) => sum + Number(byte === LINE_FEED), 0);
}

async function* sliced({ address, chunks }: TextFile): AsyncGenerator<Buffer> {
  let isFirst = true;
  for await (const chunk of chunks) {
    const other = isFirst ? recognise(chunk) : undefined;
    if (other)
      throw new UserError("WrongFormat", `${address} is not text. It looks like ${other.what}. ${other.fix}`);
    isFirst = false;
    for (let at = 0; at < chunk.length; at += SLICE_BYTES) yield chunk.subarray(at, at + SLICE_BYTES);
  }
}

async function* validated(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let cutCharacter: Buffer = Buffer.alloc(0);
  let isFirst = true;
  for await (const chunk of chunks) {
    const joined = cutCharacter.length === 0 ? chunk : Buffer.concat([cutCharacter, chunk]);
    const end = wholeCharactersEnd(joined);
    const hasMark = isFirst && joined.subarray(0, UTF8_MARK.length).equals(UTF8_MARK);
    const text = joined.subarray(hasMark ? UTF8_MARK.length : 0, end);
    cutCharacter = joined.subarray(end);
    isFirst &&= end === 0;
    if (!isUtf8(text)) {
      const repaired = Buffer.from(text.toString());
      const firstBad = text.findIndex((byte, at) => byte !== repaired[at]);
      yield text.subarray(0, firstBad);
      throw new InvalidBytes();
    }
    yield text;
  }
  if (cutCharacter.length > 0) throw new InvalidBytes();
}

function wholeCharactersEnd(bytes: Buffer): number {
  for (let back = 1; back <= 3; back++) {
    const byte = bytes[bytes.length - back] ?? 0;
    if (byte < 0x80) break;
    const length = byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : 2;
    if (byte >= 0xc0) return length > back ? bytes.length - back : bytes.length;
  }
  return bytes.length;
}

async function* decoded(chunks: AsyncIterable<Buffer>, encoding: Encoding): AsyncGenerator<Buffer> {
  const { getDecoder } = await loadIconv();
  const decoder = getDecoder(encoding.label, { fatal: true });
  const attempt = (decode: () => string | undefined): Buffer => {
    try {
      return Buffer.from(decode() ?? "");
    } catch {
      throw new InvalidBytes();
    }
  };
  for await (const chunk of chunks) yield attempt(() => decoder.write(chunk));
  yield attempt(() => decoder.end());
}
