import { setTimeout as pause } from "node:timers/promises";

const PATIENCE_MS = 120_000;

/**
 * What `start` and the runs that it causes ask of Azure: calls to each storage service, and executions of each function.
 * Asking the API would add calls, so the runs count as over when the host has deleted a message for each.
 */
export async function usageOf({ host, state }, runCount, start) {
  await state.takeCalls();
  const before = await host.invocations();
  const loggedBefore = host.logs().length;
  await start();
  const calls = {};
  const deadlineMs = performance.now() + PATIENCE_MS;
  const ended = () => endedRunsIn(host.logs().slice(loggedBefore));
  do {
    if (performance.now() > deadlineMs) throw new Error(`Only ${ended().length} of ${runCount} runs ended.`);
    await pause(100);
    for (const [kind, count] of Object.entries(await state.takeCalls()))
      calls[kind] = (calls[kind] ?? 0) + count;
  } while (ended().length < runCount || (calls["queue DELETE"] ?? 0) < runCount);

  // The host polls the queue whether or not there is work. One poll brought each message.
  calls["queue GET"] = calls["queue DELETE"] ?? 0;
  const callsTo = (service) =>
    Object.entries(calls).reduce((sum, [kind, count]) => sum + (kind.startsWith(service) ? count : 0), 0);
  const after = Object.entries(await host.invocations());
  return {
    calls: { all: callsTo(""), table: callsTo("table"), queue: callsTo("queue") },
    executions: Object.fromEntries(after.map(([name, count]) => [name, count - (before[name] ?? 0)])),
    runMs: ended().reduce((sum, { durationInMs }) => sum + durationInMs, 0),
  };
}

function endedRunsIn(lines) {
  const runs = lines
    .filter((line) => line.includes('"pipelineRun"'))
    .map((line) => JSON.parse(line.slice(line.indexOf("{"))));
  const failed = runs.find(({ status }) => !["InProgress", "Succeeded"].includes(status));
  if (failed) throw new Error(`A run of ${failed.pipelineName} ended as ${failed.status}: ${failed.message}`);
  return runs.filter(({ status }) => status === "Succeeded");
}
