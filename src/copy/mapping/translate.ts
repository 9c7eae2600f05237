import type { Column, RowBatch } from "../../rows/batch.ts";
import { BatchBuilder } from "../../rows/builder.ts";
import { Converter } from "../../rows/conversion/converter.ts";
import type { Route } from "../../rows/conversion/route.ts";
import { Storer } from "../../rows/conversion/storer.ts";
import { Kind } from "../../rows/types.ts";
import { alignColumns, alignProperties } from "./merging.ts";
import { expectedColumns, pairColumns } from "./pairs.ts";
import { routeOf } from "./routes.ts";
import type { Destination, Input, Rules } from "./translator.ts";

export async function* translate(
  inputs: AsyncIterable<Input>,
  rules: Rules,
  { target, skipRow, loadStoredForms }: Destination,
): AsyncGenerator<RowBatch> {
  const align = rules.shapes.source === "hierarchical" ? alignProperties : alignColumns;
  let first: { columns: readonly Column[]; routes: Route[] } | undefined;
  const routesFor = (own: readonly Column[], address: string): Route[] => {
    const columns = first && rules.mapping.length === 0 ? align(own, first.columns, address) : own;
    const routes = pairColumns(columns, address, rules, target).map((pair, index) =>
      routeOf(pair, address, rules, first?.routes[index]?.sink.type),
    );
    // The sink's names are the first input's, however a later one spells them.
    const { routes: firstRoutes } = (first ??= { columns, routes });
    return routes.map((route, index) => ({ ...route, sink: firstRoutes[index]?.sink ?? route.sink }));
  };

  let lastAddress: string | undefined;
  for await (const { address, batches } of inputs) {
    lastAddress = address;
    let converter: Converter | undefined;
    let storer: Storer | undefined;
    for await (const batch of batches) {
      if (!converter) {
        const routes = routesFor(batch.columns, address);
        converter = new Converter(routes);
        if (loadStoredForms && routes.some(({ conversions }) => conversions[0]))
          storer = new Storer(routes, await loadStoredForms());
      }
      const stored = storer?.store(batch);
      for await (const converted of stored ? [stored] : converter.convert(batch, skipRow))
        yield rules.writesJsonAsText ? withJsonAsText(converted) : converted;
    }
  }
  // Even from an empty source, a file gets the mapped columns: few programs open Parquet that has none.
  if (first || target || lastAddress === undefined || rules.mapping.length === 0) return;
  const noRows = new BatchBuilder([], () => "").take();
  yield* new Converter(routesFor(expectedColumns(rules), lastAddress)).convert(noRows);
}

function withJsonAsText(batch: RowBatch): RowBatch {
  return { ...batch, kinds: batch.kinds?.map((kind) => (kind === Kind.json ? Kind.string : kind)) };
}
