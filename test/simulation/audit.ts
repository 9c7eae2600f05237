// What must be true at the end, asked of the engine's own queries and compared with what the witness saw.
import { stringifyJson } from "../../src/values/json.ts";
import { EXACT_TEXT } from "./work.ts";
import { START_MS } from "./workload.ts";

const EVERYTHING = { pageSize: Infinity };
const ENDINGS = ["Succeeded", "Failed", "Cancelled"];

/** The first thing that was accepted and has not come to its end, if there is one. */
export async function unfinished(world, { triggers }): Promise<string | undefined> {
  const { witness, workload, accepted, published } = world;
  const { mix, files, timed } = workload;
  const [open] = witness.openRuns;
  if (open) return `${open.name} is ${open.status} (run ${open.request.runId}).`;
  if (witness.unsent.size > 0) return `The errands in ${[...witness.unsent][0]} are unsent.`;

  const runs = [...witness.runs.values()];
  const names = runs.map(({ name }) => name);
  const silent = mix.notices && runs.find(({ request }) => !published.has(request.runId));
  if (silent) return `The end of ${silent.name} was not published.`;
  const taken = takenFiles(world);
  const untaken = files.find((file) => taken.some((list) => !list.includes(file)));
  if (untaken) return `${untaken} has no run.`;
  const successes = runs.filter(
    ({ request, status }) => request.pipelineName === "First" && status === "Succeeded",
  );
  const unchained =
    mix.chain && successes.find((run) => !names.includes(`Leaf(after ${run.request.parameters.key})`));
  if (unchained) return `Nothing followed ${unchained.name}.`;

  const statuses = {};
  const isHeldUp = {};
  for (const { name, fromMs, toMs, count, followsItself, upstream } of timed) {
    const { value } = await triggers.timetables.firings(name, fromMs, toMs, 100);
    if (value.length !== count) return `${name} shows ${value.length} firings, not ${count}.`;
    statuses[name] = value.map(({ status }) => status);
    for (const [position, { status, dueAt }] of value.entries()) {
      if (ENDINGS.includes(status)) continue;
      // A window that waits for one that failed keeps its place, and so holds up those after it.
      const needed = [
        followsItself && statuses[name][position - 1],
        upstream && statuses[upstream][position],
      ];
      isHeldUp[name] ||= needed.some((other) => other && other !== "Succeeded");
      if (!isHeldUp[name] || status === "Inprogress") return `${name} at ${dueAt} is ${status}.`;
    }
  }
  for (const { name, id } of accepted.backfills) {
    const { status } = await triggers.timetables.backfillStatus(name, id);
    if (status === "InProgress" && !isHeldUp[name]) return `The backfill of ${name} goes on.`;
  }
  return undefined;
}

/** For each blob trigger, the files that its runs were given. */
function takenFiles({ witness, workload: { mix } }): string[][] {
  const requests = [...witness.runs.values()].map(({ request }) => request);
  return [mix.events && "Drop", mix.batches && "Burst"]
    .filter(Boolean)
    .map((name) =>
      requests
        .filter(({ invoker }) => invoker.name === name)
        .flatMap(({ parameters }) => parameters.key ?? parameters.files.map(({ fileName }) => fileName)),
    );
}

/** Gives what faults must not change if the workload is safe to repeat. */
export async function audit(world, { queries }): Promise<string[]> {
  const { witness, accepted, broken, outside, totals } = world;
  for (const runId of accepted.runIds)
    if (!witness.runs.has(runId)) broken("lost", `${runId} is not stored.`);
  for (const list of takenFiles(world))
    if (new Set(list).size < list.length) broken("twice", `The files that ran are ${list}.`);

  const results = [...outside.data].map(([label, value]) => `${label} = ${value}`);
  for (const [runId, run] of witness.runs) {
    const records = (await queries.activityRuns(runId, EVERYTHING)).value;
    world.show(records);
    totals.runs++;
    totals.activityRuns += records.length;
    for (const record of records) auditActivity(world, run, record);
    // Which files share a batch depends on when their events come.
    if (run.request.pipelineName === "Batch") continue;
    const hasDerivedId = ["Windows", "Dependent", "Idle", "Drop"].includes(run.request.invoker.name);
    results.push(`${run.name} ${run.status} ${hasDerivedId ? runId : ""}`);
    for (const {
      iterationHash,
      activityName,
      retryAttempt,
      status,
      error,
      output,
      recoveryStatus,
    } of records) {
      const ending = `${status} ${error.errorCode} ${recoveryStatus} ${stringifyJson(output?.value ?? null)}`;
      results.push(`${run.name} ${iterationHash}${activityName} try ${retryAttempt ?? 0}: ${ending}`);
    }
  }
  return results.sort();
}

function auditActivity({ witness, outside, faults, broken, totals }, run, record) {
  const { activityType, activityRunId, status, input, output, error, recoveryStatus } = record;
  const name = `${run.name} ${record.iterationHash}${record.activityName}`;
  if (status === "InProgress" && !run.wasGivenUp) broken("stuck", `${name} outlasts its run.`);
  if (error.errorCode === "InternalError") broken("ownFault", `${name}: ${error.message}`);
  if (output?.exact && stringifyJson(output.exact) !== EXACT_TEXT)
    broken("exact", `${name} shows other values.`);
  if (recoveryStatus === "Reused") return;

  if (activityType === "ExecutePipeline" && output?.pipelineRunId) {
    const child = witness.runs.get(output.pipelineRunId);
    if (!child) broken("lost", `The child of ${name} is not stored.`);
    else if (child.request.parent.waits && status === "Succeeded" && child.status !== "Succeeded")
      broken("lost", `${name} succeeded, and its child is ${child.status}.`);
  }
  if (activityType !== "Work") return;
  const effects = outside.attempts.get(activityRunId)?.effects ?? 0;
  if (status === "Succeeded" && effects === 0) broken("lost", `${name} succeeded and did nothing.`);
  if (status === "Failed" && effects > 0 && error.errorCode !== "Interrupted")
    broken("blindRepeat", `${name} took effect, and failed as ${error.errorCode}.`);
  if (error.errorCode !== "Interrupted") return;
  totals.interrupted++;
  if (faults.haltCount === 0) broken("needless", `${name} was interrupted: ${stringifyJson(input)}`);
}

export async function auditListings(world, { queries }) {
  const { witness, broken, dice, clock } = world;
  const describe = ({ runId, status }) => `${runId} ${status}`;
  const truth = [...witness.runs].map(([runId, { status }]) => ({ runId, status }));
  const all = (await queries.pipelineRuns(EVERYTHING)).value;
  function compare(what: string, found, expected) {
    const [left, right] = [found, expected].map((runs) => runs.map(describe).sort().join(", "));
    if (left !== right) broken("listing", `${what} gives [${left}], not [${right}].`);
  }
  compare("The whole listing", all, truth);

  const sample = dice.pick(all);
  const indexed = [
    ["Status", dice.pick(["Failed", "Cancelled", "InProgress"]), (run) => run.status],
    ["PipelineName", sample.pipelineName, (run) => run.pipelineName],
    ["TriggeredByName", sample.invokedBy.name, (run) => run.invokedBy.name],
    ["RunGroupId", sample.runGroupId, (run) => run.runGroupId],
  ];
  for (const [operand, value, read] of indexed) {
    const filters = [{ operand, operator: "Equals", values: [value] }];
    const { value: found } = await queries.pipelineRuns({ ...EVERYTHING, filters });
    compare(
      `${operand} ${value}`,
      found,
      all.filter((run) => read(run) === value),
    );
  }
  const updatedAfterMs = dice.between(START_MS, Math.min(Date.parse(sample.lastUpdated), clock.now()));
  const { value: recent } = await queries.pipelineRuns({ ...EVERYTHING, updatedAfterMs });
  compare(
    "A query by time",
    recent,
    all.filter((run) => Date.parse(run.lastUpdated) >= updatedAfterMs),
  );

  const firings = (await queries.triggerRuns(EVERYTHING)).value;
  world.show([all, firings]);
  const started = firings.flatMap(({ triggeredPipelines }) => Object.values(triggeredPipelines));
  const triggered = all.filter(({ invokedBy }) => invokedBy.invokedByType.endsWith("Trigger"));
  compare(
    "Trigger runs",
    started.map((runId) => ({ runId, status: witness.runs.get(runId)?.status })),
    triggered,
  );
  const going = firings.find(({ status }) => status === "Inprogress");
  if (going) broken("listing", `The trigger run ${going.triggerRunId} is listed as going on.`);
}
