// Recognises the parts of a load by watermark. Nothing marks them, so this goes by shape and by name.
import { isPlainRead } from "../copy/tables/sql/text.ts";
import { asList, asObject, asWrappedText } from "../definitions/fields.ts";
import { referenceName } from "../definitions/read-reference.ts";
import { dig } from "../values/value.ts";
import type { Node, Outline } from "./outline.ts";

const MARK =
  /water.?mark|high.?water|check.?point|last[\W_]*(?:load|run|modif|updat|extract|cop|sync|process|success)/i;
/** A lower bound, then with no other condition between, a column of a Lookup's first row. */
const LOWER_BOUND =
  /(?:(?<!<)>=?|\bbetween\b|^(?=@))(?:(?!\b(?:and|or|where)\b)[^<>=]){0,80}?activity\('([^']+)'\)\.output\.firstRow\.(\w+)/gi;
const SAVING = /updat|set|writ|sav|advanc|upsert|stor(?:e(?!d)|ing)|commit/i;
const CHANGING = /\b(?:update|merge|insert|exec|execute)\s+(?:into\s+)?(\S+)/gi;
/** These keep a record beside the mark, or put it back. */
const NOT_ADVANCING = /log|audit|hist|fail|error|status|reset|rewind|restor|rollback/i;
/** A Lookup that works the mark out, from the sink or the clock, needs nothing to advance it. */
const DERIVED = /^@|\b(?:max|order|\w*getdate|getutcdate|sys\w*datetime\w*|current_timestamp)\b/i;
const HARMLESS =
  /^(?:(?:set|append)variable|ifcondition|switch|foreach|until|filter|wait|fail|getmetadata|delete|validation)$/;

/** A Copy that takes what is newer than a mark. */
export interface MarkedLoad {
  copy: Node;
  /** The Lookup that reads the mark. */
  reader: Node;
}

export function markedLoadsIn({ active, byName }: Outline): MarkedLoad[] {
  return active.flatMap((copy) => {
    if (copy.type !== "copy") return [];
    for (const { steps, text } of copy.expressions) {
      if (steps[1] !== "source" || !text.includes("activity")) continue;
      const isStartTime = steps.includes("modifiedDatetimeStart");
      for (const [bound, name = "", column] of text.matchAll(LOWER_BOUND)) {
        const reader = byName.get(name);
        if (reader?.type !== "lookup" || (bound.startsWith("@") && !isStartTime)) continue;
        const names = [name, column, datasetOf(reader), procedureOf(reader), ...sqlOf(reader)];
        if (MARK.test(names.join(" "))) return { copy, reader };
      }
    }
    return [];
  });
}

/** Whether it plainly saves a mark. */
export function isAdvance(node: Node): boolean {
  const procedure = procedureOf(node);
  if (procedure === undefined) {
    const saves = (sql: string): boolean =>
      [...sql.matchAll(CHANGING)].some(([, target = ""]) => MARK.test(target)) && !NOT_ADVANCING.test(sql);
    return sqlOf(node).some(saves);
  }
  const parameters = Object.keys(asObject(dig(node.activity.typeProperties, "storedProcedureParameters")));
  const names = [procedure, ...parameters].join(" ");
  return SAVING.test(procedure) && MARK.test(names) && !NOT_ADVANCING.test(names);
}

/** Whether the Lookup gives a value that stays the same until something saves another. */
export function readsStoredMark({ copy, reader }: MarkedLoad): boolean {
  const readsSink = datasetOf(reader)?.toLowerCase() === copy.activity.outputs[0]?.name.toLowerCase();
  const [query] = sqlOf(reader);
  return query === undefined ? procedureOf(reader) !== undefined || !readsSink : !DERIVED.test(query);
}

/** In doubt, it may. */
export function mayWriteMark(node: Node, loads: MarkedLoad[]): boolean {
  if (node.type === "lookup") {
    const procedure = procedureOf(node);
    return procedure === undefined ? !sqlOf(node).every(isPlainRead) : !/\bReadWatermark\b/i.test(procedure);
  }
  if (!loads.some(({ copy }) => copy === node)) return !HARMLESS.test(node.type);
  const { typeProperties } = node.activity;
  const code = [
    dig(typeProperties, "sink", "preCopyScript"),
    dig(typeProperties, "sink", "sqlWriterStoredProcedureName"),
  ];
  return code.some((setting) => asWrappedText(setting) !== undefined);
}

function datasetOf({ activity }: Node): string | undefined {
  return referenceName(dig(activity.typeProperties, "dataset"));
}

function procedureOf({ type, activity: { typeProperties } }: Node): string | undefined {
  if (type === "lookup") return asWrappedText(dig(typeProperties, "source", "sqlReaderStoredProcedureName"));
  return type === "sqlserverstoredprocedure"
    ? asWrappedText(dig(typeProperties, "storedProcedureName"))
    : undefined;
}

function sqlOf({ type, activity: { typeProperties } }: Node): string[] {
  if (type === "script")
    return asList(dig(typeProperties, "scripts")).flatMap((one) => asWrappedText(dig(one, "text")) ?? []);
  const source = type === "lookup" ? asObject(dig(typeProperties, "source")) : {};
  return Object.entries(source).flatMap(([key, value]) =>
    /query$/i.test(key) ? (asWrappedText(value) ?? []) : [],
  );
}
