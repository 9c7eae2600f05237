// Columns that are read from a Lookup whose query plainly does not return them.
import { asWrappedText } from "../definitions/fields.ts";
import { caution, type Finding } from "../definitions/findings.ts";
import { changeToNearest } from "../definitions/problems.ts";
import type { Call } from "../expressions/inspect.ts";
import { holdsExpression, parseTemplate } from "../expressions/template.ts";
import { dig } from "../values/value.ts";
import { isAmong, namedBy, type WrittenExpression } from "./expressions.ts";
import type { Node, Outline } from "./outline.ts";
import { COMPUTED, selectedColumns } from "./select-list.ts";

const INDEXED_ROW = /activity\('([^']+)'\)\.output\.value\[\d+\]\.(\w+)/gi;
const ALL_ROWS = /^@activity\('([^']+)'\)\.output\.value\s*$/i;
/** What a column with no name may be called. */
const MADE_UP_NAME = /^(?:Column|Prop_)\d+$/i;

export function unknownColumns({ active, byName }: Outline): Finding[] {
  const returned = new Map<Node | undefined, string[] | undefined>();
  for (const node of active) if (node.type === "lookup") returned.set(node, columnsOf(node));
  if (![...returned.values()].some(Boolean)) return [];
  return active.flatMap((node) =>
    node.expressions.flatMap((expression) =>
      columnsRead(node, expression).flatMap(([lookup, column]) => {
        const columns = returned.get(byName.get(lookup));
        if (!columns || isAmong(column, columns) || MADE_UP_NAME.test(column)) return [];
        const listed = columns.map((name) => (name ? `"${name}"` : "a column with no name")).join(", ");
        const cause = `The query of "${lookup}" returns ${listed}, so reading "${column}" fails.`;
        const otherwise = `Read a column that it returns, or name one in the query with AS ${column}.`;
        return caution(expression.place, "UnknownColumn", cause, changeToNearest(column, columns, otherwise));
      }),
    ),
  );
}

/** Each is an activity's name and a column's. Those read with `?.` may be missing, and are left out. */
function columnsRead(node: Node, { text, calls, steps }: WrittenExpression): [string, string][] {
  const isFilterCondition = node.type === "filter" && steps[1] === "condition";
  const loop = isFilterCondition ? node : node.containers.findLast(({ type }) => type === "foreach");
  const looped = loop && ALL_ROWS.exec(asWrappedText(dig(loop.activity.typeProperties, "items")) ?? "")?.[1];
  const read = (call: Call): [string, string][] => {
    const isFirstRow = call.properties[1]?.name.toLowerCase() === "firstrow";
    const [lookup, column] =
      call.name === "item" ? [looped, call.properties[0]] : [namedBy(call, "activity"), call.properties[2]];
    const isOfRow = call.name === "item" || isFirstRow;
    return lookup && isOfRow && column && !column.isOptional ? [[lookup, column.name]] : [];
  };
  // After such a test, the read may never happen.
  if (calls.some(({ name }) => name === "contains")) return [];
  const indexed = [...text.matchAll(INDEXED_ROW)];
  return [
    ...calls.flatMap(read),
    ...indexed.map(([, lookup = "", column = ""]): [string, string] => [lookup, column]),
  ];
}

function columnsOf({ activity, expressions }: Node): string[] | undefined {
  const text = asWrappedText(dig(activity.typeProperties, "source", "sqlReaderQuery"));
  if (text === undefined || expressions.some(({ error }) => error)) return undefined;
  const parts = holdsExpression(text) ? parseTemplate(text) : [text];
  if (!Array.isArray(parts)) return undefined;
  return selectedColumns(parts.map((part) => (typeof part === "string" ? part : COMPUTED)).join(""));
}
