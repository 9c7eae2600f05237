import type { Column } from "../batch.ts";
import type { ColumnType } from "../types.ts";
import { BadValue, type Conversion } from "./conversion.ts";

/** Where one of the sink's columns comes from. */
export interface Route {
  source: Column;
  sink: { name: string; type: ColumnType; path?: string };
  /** By `Kind`. The first also serves the kinds past the end. */
  conversions: readonly (Conversion | undefined)[];
}

/** A constant is converted once. A bad one keeps its conversion, so that it fails each row like any other value. */
export function settleConstant(route: Route): Route {
  const { source, conversions } = route;
  const convert = conversions[0]?.convert;
  if (!("constant" in source) || !convert) return route;
  try {
    const constant = source.constant === null ? null : convert(source.constant);
    return { ...route, source: { ...source, constant }, conversions: [] };
  } catch (error) {
    if (!(error instanceof BadValue)) throw error;
    return { ...route, conversions: [{ convert }] };
  }
}
