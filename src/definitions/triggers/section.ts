import { stringifyJson } from "../../values/json.ts";
import { nearestName } from "../../values/nearest-name.ts";
import { findKey, isObject, property, type Value, type ValueObject } from "../../values/value.ts";
import { asBoolean, asInteger, asKeyword, asList, asObject, asText } from "../fields.ts";
import { caution, mistake, unsupported, type Finding } from "../findings.ts";
import { changeToNearest, within, type Place } from "../problems.ts";
import { referenceName } from "../read-reference.ts";

/** What a setting may hold. */
export interface Shape<T> {
  /** Completes the sentence "It must be ...". */
  expected: string;
  /** Undefined when the value does not fit. */
  read(value: Value): T | undefined;
  /** Spellings to suggest. */
  names?: readonly string[];
}

export function wholeNumber(min: number, max = 1_000_000): Shape<number> {
  return {
    expected: `a whole number from ${min} to ${max}`,
    read(value) {
      const number = asInteger(value);
      return number !== undefined && number >= min && number <= max ? number : undefined;
    },
  };
}

export function oneOf<const T extends string>(names: readonly T[]): Shape<T> {
  return { expected: `one of ${names.join(", ")}`, read: (value) => asKeyword(value, names), names };
}

export const TEXT: Shape<string> = {
  expected: "text",
  read: (value) => (typeof value === "string" ? value : undefined),
};

export const NAME: Shape<string> = { expected: "text that is not blank", read: asText };

export const BOOLEAN: Shape<boolean> = { expected: "true or false", read: asBoolean };

/** Reads the name, which may also stand alone. */
export function referenceTo(kind: "Pipeline" | "Trigger"): Shape<string> {
  return {
    expected: `{ "referenceName": "<${kind.toLowerCase()}>", "type": "${kind}Reference" }`,
    read: (value) => asText(value) ?? referenceName(value),
  };
}

const OBJECT: Shape<ValueObject> = {
  expected: "an object",
  read: (value) => (isObject(value) ? value : undefined),
};

/**
 * One object of a trigger's JSON. A faulty setting is recorded and read as undefined, so that reading
 * goes on and one pass finds every problem.
 */
export class TriggerSection {
  readonly place: Place;
  readonly #findings: Finding[];
  readonly #object: ValueObject;

  constructor(object: ValueObject, place: Place, findings: Finding[]) {
    this.#object = object;
    this.place = place;
    this.#findings = findings;
  }

  /** Whether the trigger has an error so far, in any of its sections. */
  get isFaulty(): boolean {
    return this.#findings.some((finding) => finding.severity === "error");
  }

  /** Null, an empty text and an empty list count as absent. */
  value(key: string): Value | undefined {
    const value = property(this.#object, key);
    return value === "" || asList(value).length === 0 ? undefined : value;
  }

  placeOf(key: string): Place {
    return within(this.place, findKey(this.#object, key) ?? key);
  }

  optional<T>(key: string, shape: Shape<T>): T | undefined {
    const value = this.value(key);
    return value === undefined ? undefined : this.#fit(value, this.placeOf(key), `"${key}"`, shape);
  }

  required<T>(key: string, shape: Shape<T>): T | undefined {
    if (this.value(key) === undefined) {
      this.error(key, "MissingSetting", `"${key}" is missing.`, `Set it to ${shape.expected}.`);
    }
    return this.optional(key, shape);
  }

  /** The items that fit; undefined when there are none. A lone value is a list of one. */
  list<T>(key: string, shape: Shape<T>): T[] | undefined {
    const items = this.items(key, shape).map(({ item }) => item);
    return items.length > 0 ? items : undefined;
  }

  /** How many windows may run at once. */
  concurrency(key: string): number {
    const limit = this.optional(key, wholeNumber(1)) ?? 1;
    if (limit > 50 || this.value(key) === undefined) {
      this.warnNotPortable(key, `needs a "${key}" from 1 to 50`, "Set one in that range.");
    }
    return limit;
  }

  /** An absent object is an empty one. */
  section(key: string): TriggerSection {
    return new TriggerSection(asObject(this.optional(key, OBJECT)), this.placeOf(key), this.#findings);
  }

  requiredSection(key: string): TriggerSection | undefined {
    const object = this.required(key, OBJECT);
    return object && new TriggerSection(object, this.placeOf(key), this.#findings);
  }

  sections(key: string): TriggerSection[] {
    return this.items(key, OBJECT).map(({ item, place }) => new TriggerSection(item, place, this.#findings));
  }

  /** A misspelt key would otherwise leave its setting at the default, unnoticed. */
  expectOnly(...known: string[]): void {
    for (const key of Object.keys(this.#object)) {
      if (asKeyword(key, known) !== undefined) continue;
      const nearest = nearestName(key, known);
      const fix = nearest ? `Rename it to "${nearest}".` : `Remove it. The settings are ${known.join(", ")}.`;
      this.warn(key, "UnknownSetting", `"${key}" is not a setting here, and has no effect.`, fix);
    }
  }

  error(key: string, code: string, message: string, fix: string): void {
    this.#findings.push(mistake(this.placeOf(key), code, message, fix));
  }

  warn(key: string, code: string, message: string, fix: string): void {
    this.#findings.push(caution(this.placeOf(key), code, message, fix));
  }

  /** For something harmless that ADF refuses. `rule` completes the sentence "Data Factory ...". */
  warnNotPortable(key: string, rule: string, fix: string): void {
    this.warn(key, "NotPortable", `This runs here, but Data Factory ${rule}.`, fix);
  }

  lacks(key: string, feature: string, message: string, fix: string): void {
    this.#findings.push(unsupported(this.placeOf(key), feature, message, fix));
  }

  items<T>(key: string, shape: Shape<T>): { item: T; place: Place }[] {
    const value = this.value(key);
    return asList(value).flatMap((written, index) => {
      const place = Array.isArray(value) ? within(this.placeOf(key), index) : this.placeOf(key);
      const item = this.#fit(written, place, `An item of "${key}"`, shape);
      return item === undefined ? [] : [{ item, place }];
    });
  }

  #fit<T>(value: Value, place: Place, subject: string, shape: Shape<T>): T | undefined {
    const fitted = shape.read(value);
    if (fitted !== undefined) return fitted;
    const fix = changeToNearest(asText(value) ?? "", shape.names ?? [], `Change it to ${shape.expected}.`);
    const message = `${subject} cannot be ${stringifyJson(value).slice(0, 120)}.`;
    this.#findings.push(mistake(place, "InvalidSetting", message, fix));
    return undefined;
  }
}
