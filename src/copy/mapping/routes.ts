// The types that one column passes through.
import { chain, type Conversion, type Style } from "../../rows/conversion/conversion.ts";
import { conversionBetween, toText } from "../../rows/conversion/convert.ts";
import type { Route } from "../../rows/conversion/route.ts";
import { canConvert, describeType, MAX_PRECISION } from "../../rows/conversion/type-names.ts";
import { DataError } from "../../rows/data-error.ts";
import { Kind, STRING, type ColumnType } from "../../rows/types.ts";
import { canMerge, MERGE_ADVICE, mergeConversion } from "./merging.ts";
import type { Pair } from "./pairs.ts";
import type { Rules } from "./translator.ts";
import { styleOf } from "./typing.ts";

/** What ADF stores a Decimal as when nothing gives its size. */
const STORED_DECIMAL: ColumnType = { name: "Decimal", precision: MAX_PRECISION, scale: 18 };

/** A String is of the kind number where a sheet stores it as one. */
const KINDS: Partial<Record<ColumnType["name"], Kind[]>> = {
  Any: Object.values(Kind),
  String: [Kind.string, Kind.number],
};

type Stage = (kind: Kind) => Conversion | undefined;

/** `firstType` is what the column ended as in the first of several inputs. */
export function routeOf(pair: Pair, address: string, rules: Rules, firstType: ColumnType | undefined): Route {
  const { column, source, sink } = pair;
  const { settings, shapes } = rules;
  const wanted = typesOf(pair, rules);
  const isSpelt = shapes.sink === "text" || wanted.at(-1)?.name === "String";
  // Where the sink holds no text, its format and culture can only describe the source's.
  const reading = isSpelt
    ? source
    : { format: source.format ?? sink.format, culture: source.culture ?? sink.culture };
  const writing = (type: ColumnType): Style => {
    const style = styleOf(type, sink, settings);
    // A date that only its store has typed is written with its midnight, as in ADF.
    const isAskedFor = wanted.includes(type) || source.type?.isDate;
    return type.isDate && isAskedFor ? { ...style, format: style.format ?? "yyyy-MM-dd" } : style;
  };
  const refusal = (from: ColumnType, cause: string): DataError =>
    new DataError(
      "TypeConversionFailure",
      (data) => `${address}, column "${data(column.name)}": It is ${describeType(from)}, ${cause}`,
    );

  // ADF's additional columns are all text, so they convert to anything.
  const isText = "constant" in column && !canConvert(column.type, wanted[0] ?? STRING);
  let type = isText ? STRING : column.type;
  const stages: Stage[] = [];
  for (const to of wanted) {
    const from = type;
    if (!canConvert(from, to))
      throw refusal(from, `which cannot be converted to ${describeType(to)}. Change one of the two types.`);
    const style = to.name === "String" ? writing(from) : styleOf(to, reading, settings);
    stages.push((kind) => conversionBetween(from, to, style, kind));
    type = to;
  }
  const own = type;
  if (firstType && !pair.targetType) {
    if (!canMerge(own, firstType))
      throw refusal(own, `but ${describeType(firstType)} in the first merged file. ${MERGE_ADVICE}`);
    stages.push((kind) => mergeConversion(own, firstType, writing(own), kind));
    type = firstType;
  }
  if (shapes.sink === "text") stages.push((kind) => toText(type, writing(type), kind));

  const kinds = KINDS[column.type.name] ?? [Kind.string];
  return {
    source: column,
    sink: { name: sink.name, type, ...(sink.path !== undefined && { path: sink.path }) },
    conversions: kinds.map((kind) => chain(...stages.map((stage) => stage(kind)))),
  };
}

/** The types that the column becomes, in turn. One that its store has typed is not read as another. */
function typesOf({ column, source, sink, targetType }: Pair, { shapes }: Rules): ColumnType[] {
  const isUntyped = column.type.name === "String" || column.type.name === "Any" || "constant" in column;
  const read = isUntyped ? source.type : undefined;
  let last = targetType ?? sink.type ?? read;
  const types: ColumnType[] = [];
  if (last) {
    const isBare = (type: ColumnType): boolean => type.scale === undefined && !type.isDate;
    const before = read && read.name !== "String" ? read : column.type;
    // The bare name of a type asks for no change in a column that has that type and a size.
    if (!targetType && last.name === before.name && isBare(last)) last = before;
    const isImplied = before.name === last.name && isBare(before);
    if (before !== column.type && before !== last && !isImplied) types.push(before);
    if (shapes.sink === "typed" && last.name === "Decimal" && isBare(last)) last = STORED_DECIMAL;
    if (last !== column.type) types.push(last);
  }
  const isFormatted = shapes.sink === "hierarchical" && sink.format !== undefined;
  return isFormatted && (last ?? column.type).name !== "Any" ? [...types, STRING] : types;
}
