import type { Section } from "../connectors/section.ts";
import type { SqlCommand } from "../connectors/sql/database.ts";
import { readProcedureParameters } from "../copy/tables/sql/parameters.ts";
import { readSqlName, UNKNOWN_NAME } from "../copy/tables/sql/settings.ts";
import type { ActivityType } from "./activity.ts";
import { databaseOf, inspectSqlActivity } from "./sql/activity.ts";
import { timingOutput } from "./timing.ts";
import { propertiesOf } from "./views.ts";

function readCommand(properties: Section): SqlCommand {
  properties.expectKeys(["storedProcedureName", "storedProcedureParameters"]);
  properties.require("storedProcedureName");
  return {
    procedure: readSqlName(properties, "storedProcedureName") ?? UNKNOWN_NAME,
    parameters: readProcedureParameters(properties),
  };
}

export const storedProcedure: ActivityType = {
  type: "SqlServerStoredProcedure",
  summary: "Calls a stored procedure.",
  memoryMb: 4,
  isRepeatable: () => false,
  inspect: inspectSqlActivity(readCommand),
  async run(input, context) {
    const startedAtMs = context.now();
    const database = await databaseOf(input, context);
    const command = readCommand(propertiesOf(input, context));
    await context.confirmLease();
    // As in ADF, its rows go nowhere. Stopping at them would cancel the rest of it.
    for await (const event of database.run(command, context.signal)) void event;
    return timingOutput(context.now() - startedAtMs);
  },
};
