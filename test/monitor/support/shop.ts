// A factory with something of everything that can need attention.
import { activity, pipeline, pipelineReference, trigger } from "../../support/definitions.ts";

const HOUR_MS = 3_600_000;
const expression = (value: string) => ({ value, type: "Expression" });
const pause = (name: string, waitTimeInSeconds = 0, extras = {}) =>
  activity(name, "Wait", { waitTimeInSeconds }, extras);
const fail = (name: string, message: unknown, extras = {}) =>
  activity(name, "Fail", { message, errorCode: "Refused" }, extras);

export const ODD_NAME = "50%2F off #1 <b>é 100%";

export const loadOrders = (isMended: boolean) =>
  pipeline(
    "LoadOrders",
    [
      pause("Extract"),
      isMended
        ? pause("Load", 0, { after: "Extract" })
        : fail("Load", expression("The file orders/@{pipeline().parameters.day}.csv has no column Amount."), {
            after: "Extract",
          }),
    ],
    {
      description: "Loads one day of orders into the lake.",
      folder: { name: "Sales/Daily" },
      parameters: { day: { type: "String", defaultValue: "2026-01-15" } },
    },
  );

export const CALM = {
  pipelines: [
    pipeline("Refresh", [pause("Pause")]),
    pipeline("Slow", [pause("Pause", 3600)]),
    pipeline(ODD_NAME, [pause("Pause")]),
    loadOrders(false),
    pipeline("Export", [pause("Pause")], {
      parameters: {
        customerId: { type: "Int" },
        rate: { type: "Float", defaultValue: 0.5 },
        regions: { type: "Array", defaultValue: ["north"] },
        isFull: { type: "Bool", defaultValue: false },
        note: { type: "String", defaultValue: "nightly" },
        passphrase: { type: "SecureString", defaultValue: "a default secret" },
      },
    }),
  ],
};

export function troubled() {
  const startTime = new Date(Math.floor(Date.now() / HOUR_MS - 2) * HOUR_MS).toISOString();
  const daily = { recurrence: { frequency: "Day", interval: 1, startTime, timeZone: "UTC" } };
  const hourly = { frequency: "Hour", interval: 1, startTime, maxConcurrency: 1 };
  return {
    pipelines: [
      ...CALM.pipelines,
      pipeline("Nightly", [
        activity("Call", "ExecutePipeline", { pipeline: pipelineReference("Reconcile") }),
      ]),
      pipeline("Reconcile", [fail("Compare", "The totals differ by 12.40.")]),
      pipeline("Aggregate", [fail("Sum", "The database did not answer in 30 seconds.")]),
      pipeline("Misspelt", [pause("First"), pause("Second", 0, { after: "Frist" })]),
      pipeline("Train", [activity("Fit", "DatabricksNotebook", { notebookPath: "/fit" })]),
    ],
    triggers: [
      trigger("EveryHour", "TumblingWindowTrigger", hourly, "Aggregate"),
      trigger("EveryDay", "ScheduleTrigger", daily, "Refresh"),
      trigger("Paused", "ScheduleTrigger", daily, "Refresh"),
      trigger("Stuck", "ScheduleTrigger", daily, "Misspelt"),
    ],
  };
}
