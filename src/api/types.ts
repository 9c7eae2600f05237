// The shapes of the API's replies. The monitor imports these, and nothing else of the server's.
export type { Page } from "../engine/queries/filters.ts";
export type { PipelineRunRecord, TriggerRunRecord } from "../engine/queries/records.ts";
export type { Cause, CauseStep } from "../engine/queries/run-view/cause.ts";
export type { RunContext, RunFiring } from "../engine/queries/run-view/context.ts";
export type { Iteration, IterationPage, IterationStatus } from "../engine/queries/run-view/iterations.ts";
export type { Outline, OutlinedActivity } from "../engine/queries/run-view/outline.ts";
export type { FrameView, RunValues, RunView, ValueKind } from "../engine/queries/run-view/run-views.ts";
export type { ActivityDetail, ShownValue } from "../engine/queries/run-view/shown-values.ts";
export type {
  ActivitySummary,
  AttemptSummary,
  CopyFigures,
  LoopCounts,
} from "../engine/queries/run-view/summaries.ts";
export type { Watermark, WatermarkService } from "../app/watermarks.ts";
export type { EventRecord, FateRecord } from "../engine/queries/events.ts";
export type { BackfillRecord, FiringDetails } from "../engine/triggers/timetable-records.ts";
export type { Backlog } from "../engine/triggers/trigger-views.ts";
export type { CellStatus, HeatMap } from "../triggers/heat-map.ts";
export type { PathVerdict } from "./event-routes.ts";
export type { TriggerRecord } from "./trigger-routes.ts";
export type { WithCause } from "./brief-cause.ts";
export type { Problem } from "../definitions/problems.ts";
export type { FactoryRecord, OverviewRecord as Overview } from "./overview-routes.ts";
export type { LatestRuns, ParameterField, PipelineDetails, PipelineSummary } from "./pipeline-routes.ts";
