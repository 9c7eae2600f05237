import { Hono } from "hono";
import { findUnreadable } from "../checks/links.ts";
import { KIND_LABELS, type Factory, type Resource, type ResourceKind } from "../definitions/model.ts";
import type { Catalog } from "../definitions/catalog.ts";
import { formatProblem } from "../definitions/problems.ts";
import { UserError } from "../values/errors.ts";
import { didYouMean } from "../values/nearest-name.ts";
import { operation } from "./operation.ts";
import { ShownDefinitions } from "./shown-definitions.ts";
import type { Target } from "./target.ts";

export function definitionRoutes({ factory }: Target): Hono {
  const routes = new Hono();

  function declare<T extends Resource>(
    kind: ResourceKind,
    catalogOf: (factory: Factory) => Catalog<T>,
    propertiesOf: (shown: ShownDefinitions, resource: T) => object,
  ): void {
    const [label, word] = [KIND_LABELS[kind], `${kind.toLowerCase()}s`];
    const describe = (resources: T[]): object[] => {
      const shown = new ShownDefinitions(factory());
      const type = `Microsoft.DataFactory/factories/${word}`;
      return resources.map((one) => {
        const labels = { description: one.description, folder: one.folder && { name: one.folder } };
        return { name: one.name, type, properties: { ...labels, ...propertiesOf(shown, one) } };
      });
    };
    const find = (name: string): T => {
      const catalog = catalogOf(factory());
      const resource = catalog.get(name);
      if (resource) return resource;
      const broken = findUnreadable(factory(), kind, name);
      if (broken) throw new UserError("InvalidDefinition", broken.problems.map(formatProblem).join("\n\n"));
      throw new UserError(
        `${kind.charAt(0).toUpperCase()}${kind.slice(1)}NotFound`,
        `The factory has no ${label} named "${name}".${didYouMean(name, catalog.names())}`,
      );
    };
    routes
      .get(
        `/${word}`,
        operation({ summary: `Lists the ${label}s, with secrets masked.` }, () => ({
          value: describe([...catalogOf(factory())]),
        })),
      )
      .get(
        `/${word}/:name`,
        operation({ summary: `Gives a ${label}, with secrets masked.` }, ({ name }) => ({
          ...describe([find(name)])[0],
        })),
      );
  }

  declare(
    "pipeline",
    ({ pipelines }) => pipelines,
    (shown, one) => shown.pipeline(one),
  );
  declare(
    "dataset",
    ({ datasets }) => datasets,
    (shown, one) => shown.dataset(one),
  );
  declare(
    "linkedService",
    ({ linkedServices }) => linkedServices,
    (shown, one) => shown.linkedService(one),
  );
  return routes;
}
