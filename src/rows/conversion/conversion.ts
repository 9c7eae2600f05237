import { EN_US, type Culture } from "../../values/cultures.ts";
import { copyBytes } from "../ascii.ts";
import type { ColumnType } from "../types.ts";

/** How values are spelt as text, and what may be lost on the way. */
export interface Style {
  culture: Culture;
  /** A .NET format. A number's is used only for writing. */
  format?: string;
  allowsTruncation: boolean;
  treatsBooleanAsNumber: boolean;
}

export const DEFAULT_STYLE: Style = { culture: EN_US, allowsTruncation: true, treatsBooleanAsNumber: false };

/** A shortcut's answer for a value that is right as it stands. */
export const KEPT = -1;
/** A shortcut's answer for a value that only `convert` can judge. */
export const UNUSUAL = -2;
export const MAX_SHORTCUT_BYTES = 128;
/** Chained shortcuts write one after the other. */
export const SHORTCUT_ROOM_BYTES = 8 * MAX_SHORTCUT_BYTES;

/**
 * Converts a common value, never an empty one, without making a string. Writes it into `room` from `at`,
 * and gives its end there. It may write past that end, up to `MAX_SHORTCUT_BYTES` in all.
 */
export type Shortcut = (bytes: DataView, start: number, end: number, room: DataView, at: number) => number;

export interface Conversion {
  /** Defines the result, which a shortcut only reaches sooner. Throws `BadValue`. */
  convert: (text: string) => string | null;
  shortcut?: Shortcut;
  /** Set if any number that `scanNumber` takes with this separator, and that this type holds, keeps its value. */
  scans?: { separator: number; type: ColumnType };
}

/** Its message completes a sentence that starts with the value. It holds no data. */
export class BadValue extends Error {
  constructor(cause: string, fix: string) {
    super(`${cause}. ${fix}`);
  }
}

export const CHECK_TYPE =
  "Correct the value, or give the column the type String. If a text file has it, without quotes, for no value, set nullValue to it.";

/** Call it where part of a value is about to go. */
export function permitLoss(style: Style, what: string): void {
  if (style.allowsTruncation) return;
  throw new BadValue(
    `would lose ${what}`,
    "Give the column a type that holds it, or set allowDataTruncation to true in typeConversionSettings.",
  );
}

export function overflow(typeName: string): BadValue {
  return new BadValue(`is outside the range of ${typeName}`, "Give the column a wider type.");
}

/** Undefined stands for a conversion that changes nothing. */
export function chain(...conversions: (Conversion | undefined)[]): Conversion | undefined {
  return conversions.reduce(
    (first, second) => (first && second ? join(first, second) : (first ?? second)),
    undefined,
  );
}

function join(first: Conversion, second: Conversion): Conversion {
  return {
    convert(text) {
      const between = first.convert(text);
      return between === null ? null : second.convert(between);
    },
    shortcut: first.shortcut && second.shortcut && joinShortcuts(first.shortcut, second.shortcut),
  };
}

function joinShortcuts(first: Shortcut, second: Shortcut): Shortcut {
  return (bytes, start, end, room, at) => {
    const middle = first(bytes, start, end, room, at);
    if (middle < 0) return middle === KEPT ? second(bytes, start, end, room, at) : UNUSUAL;
    const last = second(room, at, middle, room, middle);
    if (last < 0) return last === KEPT ? middle : UNUSUAL;
    return copyBytes(room, middle, last, room, at);
  };
}
