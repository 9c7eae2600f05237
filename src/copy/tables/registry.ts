import { asKeyword } from "../../definitions/fields.ts";
import type { DatasetView } from "../dataset.ts";
import { rest } from "./rest/store.ts";
import { sql } from "./sql/store.ts";
import type { TableStore } from "./table.ts";

export const TABLE_STORES: readonly TableStore[] = [rest, sql];

export function findTableStore(dataset: DatasetView): TableStore | undefined {
  return TABLE_STORES.find((store) => asKeyword(dataset.service.type, store.types) !== undefined);
}
