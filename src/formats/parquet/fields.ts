import type { SchemaElement, SchemaTree } from "hyparquet";
import { FIELDS_PER_BATCH } from "../../rows/batch.ts";
import type { ReadRequest } from "../format.ts";
import type { LeafReader } from "./leaf-reader.ts";
import type { Depth } from "./pages.ts";
import type { Target } from "./texts.ts";

/** Reads one top-level column. */
export interface FieldReader {
  /** Completes "The value ...", for one that `take` found bad. */
  readonly fault: string;
  /** How many of the next rows it can give, in about `budgetBytes`. None only if its values have run out. */
  prepare(rowCount: number, budgetBytes: number): Promise<number>;
  /** False if a value is bad. */
  take(rowCount: number, target: Target): boolean;
  readAhead(): void;
}

export type OpenLeaf = (tree: SchemaTree, depth: Depth, capacity: number) => LeafReader;

export const TOP: Depth = { repetition: 0, definition: 0 };

/** Work is done a column at a time, so even a very wide table needs a few rows to spread its cost. */
export function batchRowsFor(columnCount: number): number {
  return Math.max(32, Math.ceil(FIELDS_PER_BATCH / Math.max(1, columnCount)));
}

export function deepen({ repetition, definition }: Depth, { repetition_type: kind }: SchemaElement): Depth {
  return {
    repetition: repetition + Number(kind === "REPEATED"),
    definition: definition + Number(kind !== "REQUIRED"),
  };
}

export function isFlat({ element, children }: SchemaTree): boolean {
  return children.length === 0 && element.repetition_type !== "REPEATED";
}

export function neededFields(fields: readonly SchemaTree[], { needs }: ReadRequest): SchemaTree[] {
  return fields.filter(({ element }, index) => needs?.(element.name, index) ?? true);
}

/** The columns that hold values, in the order in which they are stored. */
export function leavesOf(tree: SchemaTree): SchemaTree[] {
  return tree.children.length > 0 ? tree.children.flatMap(leavesOf) : tree.element.type ? [tree] : [];
}

export function flatReader(leaf: LeafReader): FieldReader {
  return {
    fault: leaf.reading.fault,
    async prepare(rowCount, budgetBytes) {
      if (leaf.entriesLeft === 0 && !(await leaf.turnPage())) return 0;
      return leaf.fit(Math.min(rowCount, leaf.entriesLeft), budgetBytes);
    },
    take: (rowCount, target) => leaf.take(rowCount, target),
    readAhead: () => leaf.readAhead(),
  };
}
