// What the activities that run on a SQL linked service have in common.
import type { Section } from "../../connectors/section.ts";
import type { SqlDatabase } from "../../connectors/sql/database.ts";
import { isSqlService, SQL_SERVICE_TYPES } from "../../connectors/sql/locate.ts";
import type { FindService } from "../../copy/log-settings.ts";
import { mistake, unsupported } from "../../definitions/findings.ts";
import { within } from "../../definitions/problems.ts";
import type { ResolvedLinkedService } from "../../definitions/resolve.ts";
import { UserError } from "../../values/errors.ts";
import type { ActivityContext, ActivityInput, ActivityType } from "../activity.ts";
import { Inspection } from "../views.ts";

const USE_SQL = `Use a linked service of type ${SQL_SERVICE_TYPES.join(", ")}.`;

function lackOf({ name, type }: ResolvedLinkedService): string {
  return `Millrace does not support running SQL on ${type}, which linked service "${name}" is.`;
}

export function inspectSqlActivity(
  read: (properties: Section, findService: FindService) => unknown,
): ActivityType["inspect"] {
  return (activity, factory) => {
    const { findings, properties, findService } = new Inspection(activity, factory);
    const place = within(activity.place, "linkedServiceName");
    // A reference to nothing is reported with the factory's other references.
    const service = factory.linkedServices.get(activity.linkedService?.name ?? "");
    if (service && !isSqlService(service.type))
      return [unsupported(place, `store:${service.type}`, lackOf(service), USE_SQL)];
    if (!activity.linkedService)
      findings.push(mistake(place, "InvalidSetting", "This activity names no linked service.", USE_SQL));
    read(properties, findService);
    return findings;
  };
}

export async function databaseOf(input: ActivityInput, context: ActivityContext): Promise<SqlDatabase> {
  const service = context.linkedService(input.linkedServiceName);
  if (!isSqlService(service.type)) throw new UserError("Unsupported", `${lackOf(service)} ${USE_SQL}`);
  return context.connections.database(service, context);
}
