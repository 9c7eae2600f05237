// What to tell the user when a file does not fit its dataset.
import { DataError, type Wording } from "../../rows/data-error.ts";
import { MAX_COLUMNS, MAX_ROW_BYTES } from "../../rows/batch.ts";
import { ENCODING_ADVICE } from "../encoding.ts";
import type { Dialect } from "./dialect.ts";
import type { FaultKind } from "./scanner.ts";

const SHOWN_LENGTH = 160;
const COMMON_DELIMITERS = [",", ";", "\t", "|"];
/** Typed where a tab was meant. */
const ESCAPED_TAB = "\\t";
const JSON_START = /^(?:\[\s*)?\{\s*"[^"]*"\s*:|^[[{]$/;
const JSON_ADVICE = "It looks like JSON; use a Json dataset.";
const TITLE_ADVICE = "If a title comes before the header, set skipLineCount in the source's formatSettings.";

interface Diagnosis {
  code: string;
  message: Wording;
}

/** The file's first row, before any text in it is taken for null. */
export interface FirstRow {
  values: string[];
  /** Those that had no quotes. */
  bareValues: string[];
}

export function rowError(address: string, line: number, { code, message }: Diagnosis): DataError {
  return new DataError(code, (data) => `${address}, line ${line}: ${message(data)}`);
}

function show(text: string): string {
  return JSON.stringify(text.length > SHOWN_LENGTH ? `${text.slice(0, SHOWN_LENGTH)}…` : text);
}

function showRow(row: FirstRow, dialect: Dialect): string {
  return show(row.values.join(dialect.columnDelimiter));
}

export function diagnoseRow(
  kind: FaultKind,
  text: string,
  first: FirstRow | undefined,
  dialect: Dialect,
): Diagnosis {
  const row: Wording = (data) => `The row ${data(show(text.split(/[\r\n]/, 1)[0] ?? ""))}`;
  const width = first?.values.length ?? MAX_COLUMNS;
  const quoteAdvice = JSON_START.test(text)
    ? JSON_ADVICE
    : `Check the dataset's escapeChar, now ${show(dialect.escape)}: for a file saved by a spreadsheet, ` +
      `set it to the quote itself. If quotes are ordinary text here, set quoteChar to "".`;
  const isSpaced = dialect.quote !== "" && text.includes(`${dialect.columnDelimiter} ${dialect.quote}`);
  const widthAdvice = isSpaced
    ? "A quote counts only at the very start of a value; remove the space before it."
    : `Check the dataset's columnDelimiter, quoteChar and escapeChar. ${TITLE_ADVICE}`;
  switch (kind) {
    case "tooLong":
      return {
        code: "DelimitedTextRowTooLong",
        message: (data) =>
          `${row(data)} is longer than the limit of ${MAX_ROW_BYTES / 2 ** 20} MiB. ` +
          "A quote may be unclosed; otherwise check the dataset's rowDelimiter and quoteChar.",
      };
    case "tooWide":
      return {
        code: "DelimitedTextMoreColumnsThanDefined",
        message: (data) =>
          first
            ? `${row(data)} has more than the ${width} column(s) of the first row, ${data(showRow(first, dialect))}. ` +
              widthAdvice
            : `${row(data)} has more than the limit of ${width} columns. Check the dataset's rowDelimiter.`,
      };
    case "unclosedQuote":
      return {
        code: "DelimitedTextBadQuote",
        message: (data) => `${row(data)} opens a quote that never closes. ${quoteAdvice}`,
      };
    case "textAfterQuote":
      return {
        code: "DelimitedTextBadQuote",
        message: (data) =>
          `${row(data)} has text after a closing quote, where columnDelimiter ${show(dialect.columnDelimiter)} ` +
          `or rowDelimiter should be. ${quoteAdvice}`,
      };
    case "cutOff":
      return {
        code: "DelimitedTextCutOff",
        message: (data) =>
          `${row(data)} has fewer than ${width} columns and no line end, so the file looks cut off. ` +
          "If it is complete, end its last line.",
      };
  }
}

export function diagnoseEncoding({ encoding }: Dialect): Diagnosis {
  return {
    code: "InvalidEncoding",
    message: () =>
      `The text ${encoding.isUtf8 ? "" : "from here on "}is not valid ${encoding.name}. ${ENCODING_ADVICE}`,
  };
}

/** Signs that the file was saved with other settings, and would be misread without any row being bad. */
export function layoutAdvice(row: FirstRow, dialect: Dialect, expectsOneColumn: boolean): string | undefined {
  const [first = ""] = row.values;
  if (
    row.values.some((value) => value.includes("\0")) ||
    first.startsWith("ï»¿") ||
    hidesRows(row, dialect)
  ) {
    return `It does not look like ${dialect.encoding.name}; change the dataset's encodingName.`;
  }
  // The row delimiter itself is in a value only if it was escaped.
  const hasOtherLineEnd = (value: string): boolean =>
    /[\r\n]/.test(value.replaceAll(dialect.rowDelimiter, ""));
  if (/^[\r\n]+$/.test(dialect.rowDelimiter) && row.bareValues.some(hasOtherLineEnd)) {
    return `Its lines do not end in ${show(dialect.rowDelimiter)}; remove the dataset's rowDelimiter.`;
  }
  if (/^sep=.?$/.test(first) && row.values.length <= 2)
    return "It only names the separator for Excel; set skipLineCount to 1 in the source's formatSettings.";
  // An unusual delimiter is the usual way to read whole lines on purpose.
  if (expectsOneColumn || ![...COMMON_DELIMITERS, ESCAPED_TAB].includes(dialect.columnDelimiter)) return;
  if (/^<(?:!doctype )?html\b/i.test(first))
    return "It looks like a web page, such as a saved error or sign-in.";
  if (JSON_START.test(first)) return JSON_ADVICE;
  if (row.values.length > 1) return;
  const other = COMMON_DELIMITERS.find(
    (text) => text !== dialect.columnDelimiter && row.bareValues[0]?.includes(text),
  );
  if (other === undefined) return undefined;
  return (
    `It has no ${show(dialect.columnDelimiter)}; set the dataset's columnDelimiter to ${show(other)}, ` +
    `or to "" to read whole lines. ${TITLE_ADVICE}`
  );
}

/** Taken two bytes at a time, a whole file of plain text is one long name, and so would give no rows. */
function hidesRows({ values: [first = ""] }: FirstRow, { encoding, columnDelimiter }: Dialect): boolean {
  if (!/^UTF-16/i.test(encoding.name) || columnDelimiter === "") return false;
  const lines = Buffer.from(first, "utf16le").toString("latin1").split("\n", 2);
  return (
    lines.length === 2 && lines.every((line) => /^[ -~\t\r]+$/.test(line) && line.includes(columnDelimiter))
  );
}

export function diagnoseLayout(row: FirstRow, dialect: Dialect, advice: string): Diagnosis {
  return {
    code: "DelimitedTextLayoutMismatch",
    message: (data) => `The first row is ${data(showRow(row, dialect))}. ${advice}`,
  };
}

export function diagnoseHeader(row: FirstRow, dialect: Dialect): Diagnosis | undefined {
  const advice = `${TITLE_ADVICE} If the file has no header, set the dataset's firstRowAsHeader to false.`;
  const fault = (code: string, what: Wording): Diagnosis => ({
    code,
    message: (data) => `The header ${data(showRow(row, dialect))} has ${what(data)}. ${advice}`,
  });
  // Spreadsheets save blank columns at the end of every line. After a lone name, they mark a padded title.
  const namedCount = row.values.findLastIndex((name) => name !== "") + 1;
  const names = namedCount >= 2 ? row.values.slice(0, namedCount) : row.values;
  const seen = new Set<string>();
  for (const [index, name] of names.entries()) {
    if (name.trim() === "")
      return fault("DelimitedTextColumnNameNotAllowNull", () => `no name for column ${index + 1}`);
    if (seen.has(name)) return fault("DuplicateColumnName", (data) => `${data(show(name))} twice`);
    seen.add(name);
  }
  return undefined;
}
