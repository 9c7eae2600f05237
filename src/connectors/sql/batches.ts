// T-SQL as tokens, and its division into batches.
import { UserError } from "../../values/errors.ts";
import { SQL_ERROR } from "./errors.ts";

export interface Token {
  /** A "name" is in brackets or double quotes. "unclosed" is a string, name or comment that never ends. */
  kind: "word" | "name" | "string" | "number" | "binary" | "variable" | "symbol" | "unclosed";
  /** Of a string or a name, its content. A variable keeps its `@`. */
  text: string;
  start: number;
  end: number;
}

const MAX_BATCH_REPEATS = 1000;

const PATTERNS: readonly [Token["kind"] | "space", RegExp][] = [
  ["space", /\s+|--[^\r\n]*/y],
  ["binary", /0x[\da-f]*/iy],
  ["number", /(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?/iy],
  ["variable", /@[\p{L}\p{M}\p{N}_@#$]+/uy],
  ["word", /[\p{L}_#][\p{L}\p{M}\p{N}_@#$]*/uy],
  ["symbol", /<>|[<>!+\-*/%]=|![<>]|./suy],
];
const QUOTE = /N?'|["[]/iy;

function matchAt(pattern: RegExp, sql: string, start: number): string | undefined {
  pattern.lastIndex = start;
  return pattern.exec(sql)?.[0];
}

/** Block comments nest. Negative if this one is never closed. */
function commentEnd(sql: string, start: number): number {
  const marks = /\/\*|\*\//g;
  marks.lastIndex = start;
  let depth = 0;
  for (let mark = marks.exec(sql); mark; mark = marks.exec(sql)) {
    depth += mark[0] === "/*" ? 1 : -1;
    if (depth === 0) return marks.lastIndex;
  }
  return -1;
}

function unclosed(sql: string, start: number): Token {
  return { kind: "unclosed", text: sql.slice(start), start, end: sql.length };
}

function quotedAt(sql: string, start: number, opening: string): Token {
  const closing = opening === "[" ? "]" : opening.slice(-1);
  let at = sql.indexOf(closing, start + opening.length);
  while (at >= 0 && sql[at + 1] === closing) at = sql.indexOf(closing, at + 2);
  if (at < 0) return unclosed(sql, start);
  const text = sql.slice(start + opening.length, at).replaceAll(closing + closing, closing);
  return { kind: closing === "'" ? "string" : "name", text, start, end: at + 1 };
}

/** Leaves out spaces and comments. It takes any text, and leaves the judging to whoever reads the tokens. */
export function* tokenize(sql: string): Generator<Token> {
  let start = 0;
  while (start < sql.length) {
    if (sql.startsWith("/*", start)) {
      const end = commentEnd(sql, start);
      if (end < 0) yield unclosed(sql, start);
      start = end < 0 ? sql.length : end;
      continue;
    }
    const opening = matchAt(QUOTE, sql, start);
    if (opening !== undefined) {
      const token = quotedAt(sql, start, opening);
      start = token.end;
      yield token;
      continue;
    }
    for (const [kind, pattern] of PATTERNS) {
      const text = matchAt(pattern, sql, start);
      if (text === undefined) continue;
      if (kind !== "space") yield { kind, text, start, end: start + text.length };
      start += text.length;
      break;
    }
  }
}

/** Splits at each `GO` that has a line to itself. `GO 3` gives its batch three times. Empty batches are left out. */
export function splitBatches(sql: string): string[] {
  const batches: string[] = [];
  let [batchStart, lastEnd] = [0, 0];
  for (const token of tokenize(sql)) {
    if (token.start < batchStart) continue;
    const isGo = token.kind === "word" && token.text.toUpperCase() === "GO";
    const startsLine = isGo && (lastEnd === 0 || /[\r\n]/.test(sql.slice(lastEnd, token.start)));
    const rest = startsLine && matchAt(/[ \t]*(?:\d+[ \t]*)?(?:;[ \t]*)?(?=--|[\r\n]|$)/y, sql, token.end);
    if (typeof rest === "string") {
      const repeats = Number(/\d+/.exec(rest)?.[0] ?? 1);
      if (repeats > MAX_BATCH_REPEATS) {
        throw new UserError(SQL_ERROR, `GO repeats a batch at most ${MAX_BATCH_REPEATS} times.`);
      }
      if (lastEnd > batchStart)
        batches.push(...Array<string>(repeats).fill(sql.slice(batchStart, token.start)));
      batchStart = token.end + rest.length;
    }
    lastEnd = token.end;
  }
  if (lastEnd > batchStart) batches.push(sql.slice(batchStart));
  return batches;
}
