// Drives the HTTP API as a user's script would.
import { expect, vi } from "vitest";

export type Send = (path: string, init?: RequestInit) => Promise<Response>;

export function until<T>(check: () => T | Promise<T>, timeout = 40_000, interval = 150): Promise<T> {
  return vi.waitFor(check, { timeout, interval });
}

export function apiClient(send: Send) {
  async function call(method: string, path: string, body?: unknown, headers = {}) {
    const response = await send(`/api${path}`, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path} gave ${response.status}: ${text}`);
    return text === "" ? undefined : JSON.parse(text);
  }
  const get = (path: string) => call("GET", path);
  const post = (path: string, body?: unknown, headers = {}) => call("POST", path, body, headers);

  /** Every page of a query. */
  async function all(route: string, body = {}) {
    const records = [];
    let continuationToken;
    do {
      const page = await post(route, { ...body, continuationToken });
      records.push(...page.value);
      ({ continuationToken } = page);
    } while (continuationToken);
    return records;
  }

  async function query(route: string, operand: string, value: string) {
    return (await all(route, { filters: [{ operand, operator: "Equals", values: [value] }] })).reverse();
  }
  /** Oldest first. */
  const runsOf = (pipelineName: string) => query("/queryPipelineRuns", "PipelineName", pipelineName);

  return {
    get,
    post,
    all,
    runsOf,
    triggerRunsOf: (triggerName: string) => query("/queryTriggerRuns", "TriggerName", triggerName),
    activitiesOf: async (runId: string) => (await post(`/pipelineruns/${runId}/queryActivityruns`)).value,
    stateOf: async (triggerName: string) => (await get(`/triggers/${triggerName}`)).properties.runtimeState,
    createRun: async (name: string, parameters = {}, options = {}): Promise<string> =>
      (await post(`/pipelines/${name}/createRun?${new URLSearchParams(options)}`, parameters)).runId,
    ended: (runId: string, timeout?: number) =>
      until(async () => {
        const run = await get(`/pipelineruns/${runId}`);
        expect(run.runEnd).not.toBeNull();
        return run;
      }, timeout),
    /** Waits until that many runs of the pipeline have ended, and gives all its runs. */
    endedRunsOf: (pipelineName: string, count: number) =>
      until(async () => {
        const runs = await runsOf(pipelineName);
        expect(runs.filter(({ runEnd }) => runEnd !== null).length).toBeGreaterThanOrEqual(count);
        return runs;
      }),
  };
}
