// The shapes of the API's replies. The monitor imports these, and nothing else of the server's.
export type { Page } from "../engine/queries/filters.ts";
export type { ActivityRunRecord, PipelineRunRecord, TriggerRunRecord } from "../engine/queries/records.ts";
