// Ours, not ADF's: whether each pipeline can run, how it last did, and what to ask for before starting it.
import { Hono } from "hono";
import * as z from "zod";
import {
  blockersOf,
  type PipelineReport,
  problemsOfPipeline,
  reportOn,
  validateFactory,
} from "../checks/validate.ts";
import { findUnreadable } from "../checks/links.ts";
import type { Factory, Pipeline, ValueType } from "../definitions/model.ts";
import type { Problem } from "../definitions/problems.ts";
import type { PipelineRunRecord } from "../engine/queries/records.ts";
import { requireResource } from "../engine/resources.ts";
import { MASK } from "../pipelines/redaction.ts";
import { toText } from "../values/text.ts";
import { property } from "../values/value.ts";
import { type WithCause, withCause } from "./brief-cause.ts";
import { operation } from "./operation.ts";
import { optionalText } from "./requests.ts";
import { ShownDefinitions } from "./shown-definitions.ts";
import type { Target } from "./target.ts";

const LATEST_RUNS = 5;
const MAX_PIPELINES_ASKED = 50;

export interface PipelineSummary extends PipelineReport {
  description?: string;
  folder?: string;
  /** The triggers that start it. */
  triggerNames: string[];
}

export interface PipelineDetails extends PipelineSummary {
  isReadable: boolean;
  /** No error keeps it from starting, though it may fail where it needs what is `missing`. */
  canStart: boolean;
  problems: Problem[];
}

export interface LatestRuns {
  pipelineName: string;
  /** Newest first. */
  runs: WithCause<PipelineRunRecord>[];
}

/** Values are text, which `createRun` converts exactly. One that is masked is left out. */
export interface ParameterField {
  name: string;
  type: ValueType;
  defaultText?: string;
  hasDefault: boolean;
  /** From the run that was asked about. */
  earlierText?: string;
  /** It is declared so, or its earlier value is masked. */
  isSecure: boolean;
}

export function pipelineRoutes({ engine, factory }: Target): Hono {
  const names = z.strictObject({ pipelineNames: z.array(z.string()).max(MAX_PIPELINES_ASKED) });
  return new Hono()
    .get(
      "/pipelineSummaries",
      operation({ summary: "Lists the pipelines, with what keeps each from running." }, () => ({
        value: validateFactory(factory()).pipelines.map((report) => summaryOf(factory(), report)),
      })),
    )
    .get(
      "/pipelineSummaries/:name",
      operation({ summary: "Gives a pipeline's summary and its problems." }, ({ name }) =>
        detailsOf(factory(), name),
      ),
    )
    .post(
      "/queryLatestRuns",
      operation(
        { summary: "Gives the last few runs of each pipeline named.", body: names },
        async ({ body }) => ({
          value: await Promise.all(
            body.pipelineNames.map(async (pipelineName): Promise<LatestRuns> => {
              const runs = await engine.queries.latestRuns(pipelineName, LATEST_RUNS);
              return { pipelineName, runs: runs.map(withCause) };
            }),
          ),
        }),
      ),
    )
    .get(
      "/pipelines/:name/parameters",
      operation(
        {
          summary: "Lists a pipeline's parameters, with their defaults and an earlier run's values as text.",
          query: z.object({ runId: optionalText }),
        },
        async ({ name, query: { runId } }) => {
          const pipeline = requireResource(factory(), "pipeline", name, []);
          const earlier = runId === undefined ? undefined : await engine.queries.pipelineRun(runId);
          return { value: fieldsOf(factory(), pipeline, earlier?.parameters ?? {}) };
        },
      ),
    );
}

function summaryOf(factory: Factory, report: PipelineReport): PipelineSummary {
  const pipeline = factory.pipelines.get(report.name);
  const triggerNames = [...factory.triggers]
    .filter(
      ({ pipelines }) => pipeline && pipelines.some(({ name }) => factory.pipelines.get(name) === pipeline),
    )
    .map(({ name }) => name);
  return { ...report, description: pipeline?.description, folder: pipeline?.folder, triggerNames };
}

function detailsOf(factory: Factory, asked: string): PipelineDetails {
  const broken = factory.pipelines.get(asked) ? undefined : findUnreadable(factory, "pipeline", asked);
  const { name } = broken ?? requireResource(factory, "pipeline", asked, []);
  const blockers = blockersOf(factory, "pipeline", name);
  return {
    ...summaryOf(factory, reportOn(factory, name)),
    isReadable: !broken,
    canStart: !broken && blockers.length === 0,
    problems: problemsOfPipeline(factory, name),
  };
}

function fieldsOf(factory: Factory, pipeline: Pipeline, earlier: Record<string, string>): ParameterField[] {
  const shown = new ShownDefinitions(factory);
  const unlessMasked = (text: string | undefined): string | undefined =>
    text?.includes(MASK) ? undefined : text;
  return pipeline.parameters.map(({ name, type, defaultValue = null }) => {
    const earlierText = property(earlier, name);
    return {
      name,
      type,
      defaultText: defaultValue === null ? undefined : unlessMasked(toText(shown.masked(defaultValue, name))),
      hasDefault: defaultValue !== null,
      earlierText: unlessMasked(earlierText),
      isSecure: type === "SecureString" || earlierText?.includes(MASK) === true,
    };
  });
}
