import { nameOf } from "../connectors/paths.ts";
import type { Selected } from "../copy/select.ts";
import type { ValueObject } from "../values/value.ts";

/** As GetMetadata and Validation list them. */
export function childItemsOf({ files, folders }: Pick<Selected, "files" | "folders">): ValueObject[] {
  return [
    ...files.map(({ path }) => ({ name: nameOf(path), type: "File" })),
    ...folders.map((path) => ({ name: nameOf(path), type: "Folder" })),
  ].sort((one, other) => (one.name < other.name ? -1 : 1));
}
