import { UserError } from "../values/errors.ts";

interface AzureNames {
  table: string;
  container: string;
  queue(name: string): string;
}

/** What tables, queues and containers all accept, and short enough for a queue's name and `-poison`. */
const PREFIX = /^[a-z][a-z\d]{0,29}$/i;

/** The names that one app uses in its storage account. infra/main.bicep derives the same ones. */
export function azureNames(env: Record<string, string | undefined>): AzureNames {
  const given = env.MILLRACE_NAME || "millrace";
  if (!PREFIX.test(given)) {
    throw new UserError(
      "InvalidAppSetting",
      `MILLRACE_NAME is "${given}", which cannot start the name of an Azure table. ` +
        'Use at most 30 letters and digits, beginning with a letter, such as "salesprod".',
    );
  }
  const prefix = given.toLowerCase();
  return { table: `${prefix}state`, container: `${prefix}-payloads`, queue: (name) => `${prefix}-${name}` };
}
