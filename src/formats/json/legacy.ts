// A legacy JsonFormat says in the dataset what a mapping says today.
import type { Section } from "../../connectors/section.ts";
import type { Column } from "../../rows/batch.ts";
import { messageOf } from "../../values/errors.ts";
import type { FormatSettings } from "../format.ts";
import { parsePath, pathOf } from "./path.ts";

export interface LegacySettings {
  collectionReference: string | undefined;
  /** A source's columns, if the dataset defines them. */
  columns: { name: string; path: string }[];
  separator: string;
}

export function readLegacySettings({ dataset, declaredColumns, role }: FormatSettings): LegacySettings {
  const separator = dataset.text("nestingSeparator") || ".";
  if (role === "sink") return { collectionReference: undefined, columns: [], separator };
  const definition = dataset.section("jsonPathDefinition");
  let columns = definition.keys().map((name) => ({ name, path: pathAt(definition, name) ?? pathOf([name]) }));
  const collectionReference = pathAt(dataset, "jsonNodeReference");
  if (columns.length === 0 && declaredColumns.some((name) => name.includes(separator))) {
    // Without its `$`, a path starts at the element if there is one.
    columns = declaredColumns.map((name) => ({ name, path: pathOf(name.split(separator)).slice(1) }));
  }
  return { collectionReference, columns, separator };
}

/** Gives each column that has no path the one that its name spells, such as `order.date`. */
export function nestedByName(column: Column, separator: string): Column {
  return { ...column, path: column.path ?? pathOf(column.name.split(separator)) };
}

function pathAt(settings: Section, name: string): string | undefined {
  const path = settings.text(name) || undefined;
  try {
    parsePath(path ?? "");
    return path;
  } catch (error) {
    return settings.mistake(name, messageOf(error), "Correct the path.");
  }
}
