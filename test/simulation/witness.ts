// Sees every commit as storage applies it, so it knows the truth of each moment, which no worker does.
import { inflateRawSync } from "node:zlib";
import { hasEnded } from "../../src/pipelines/model.ts";
import { ACTIVITIES, activityRunId } from "../../src/pipelines/record-keys.ts";
import { JOBS } from "../../src/engine/jobs/jobs.ts";
import { HEADER, INBOX, OUTBOX, REQUEST } from "../../src/engine/storage/subjects.ts";
import { CONNECTION_SECRET, INLINE_SECRET, SECURE_ARGUMENT } from "./work.ts";
import { MINUTE_MS } from "./workload.ts";

const PACKED = '"deflated:';

export class Witness {
  /** By id, every run that was ever stored. */
  runs = new Map();
  /** Outbox rows, in any partition. */
  unsent = new Set<string>();
  /** When a run last began, ended, or changed an activity. */
  progressAtMs = 0;
  #jobs = new Map();
  #causes = new Set<string>();
  #payloads = new Map<string, string>();
  #world;

  constructor(world) {
    this.#world = world;
  }

  /** The backend as `worker` reaches it. Calls are applied at once, so they are seen in their true order. */
  watch(backend, worker) {
    const commit = async (partition, writes) => {
      const version = await backend.rows.commit(partition, writes);
      if (version !== undefined) this.#see(partition, writes, worker);
      return version;
    };
    const write = (name, text) => (this.#payloads.set(name, text), backend.payloads.write(name, text));
    return { ...backend, rows: { ...backend.rows, commit }, payloads: { ...backend.payloads, write } };
  }

  get openRuns() {
    return [...this.runs.values()].filter(({ status }) => !hasEnded(status));
  }

  /** Whether no other worker may take the run, or the job of it that `worker` has, whatever its clock says. */
  holds(worker, runId: string, isJob: boolean) {
    const { clock, mostSkewMs } = this.#world;
    const isHeld = (lease) => lease?.owner === worker.id && lease.untilMs > clock.now() + mostSkewMs;
    const run = this.runs.get(runId);
    return isJob ? [...run.jobs].some((job) => isHeld(this.#jobs.get(job))) : isHeld(run.lease);
  }

  beganAfterCancel(runId: string, id: string) {
    const run = this.runs.get(runId);
    for (let sequence = run.sequence; sequence > (run.sequenceAtCancel ?? Infinity); sequence--)
      if (activityRunId(runId, { sequence }) === id) return true;
    return false;
  }

  #see(partition: string, writes, worker) {
    for (const { kind, key, value } of writes) {
      if (key.startsWith(OUTBOX)) this.unsent[kind === "remove" ? "delete" : "add"](`${partition} ${key}`);
      if (value && this.#world.workload.mix.secrets)
        this.#lookForSecrets(partition, key, this.#textOf(value));
    }
    const isRun = partition.startsWith("run-");
    if (!isRun && !partition.startsWith("job-")) return;
    const written = writes.find(({ key }) => key === HEADER);
    const header = written?.value && JSON.parse(this.#textOf(written.value));
    if (isRun) return this.#seeRun(partition.slice("run-".length), header, writes);
    if (!header) return;
    const { holder } = header.state;
    const known = this.#jobs.get(partition);
    this.#jobs.set(partition, holder && { ...holder, owner: known?.owner ?? worker.id });
  }

  #seeRun(runId: string, header, writes) {
    const { clock, broken } = this.#world;
    const created = writes.find(({ kind, key }) => kind === "insert" && key === REQUEST);
    if (created) this.#seeStart(JSON.parse(this.#textOf(created.value)));
    const run = this.runs.get(runId);
    for (const { kind, key } of writes) {
      if (key.startsWith(ACTIVITIES)) this.progressAtMs = clock.now();
      else if (key.startsWith(JOBS)) run.jobs.add(key.slice(JOBS.length));
      else if (key.startsWith(INBOX)) {
        run.inbox[kind === "remove" ? "delete" : "add"](key);
        if (key.startsWith(`${INBOX}cancel`)) run.sequenceAtCancel ??= run.sequence;
      }
    }
    if (!header) return;
    const { status, sequence, startedAtMs } = header.progress;
    if (hasEnded(run.status) && status !== run.status) broken("twice", `${run.name} went on after its end.`);
    const isReleased = header.commitId !== run.commitId && !header.lease && !hasEnded(status);
    if (isReleased && run.inbox.size > 0) broken("inbox", `${run.name} left ${[...run.inbox]}.`);
    const isAdmitted = startedAtMs !== undefined && !run.hasBegun;
    if (status !== run.status) this.progressAtMs = clock.now();
    Object.assign(run, { status, sequence, lease: header.lease, commitId: header.commitId });
    if (isAdmitted) this.#seeAdmission(run);
    run.wasGivenUp = header.progress.error?.message.startsWith("Workers failed");
    if (hasEnded(status)) run.end();
  }

  #seeStart(request) {
    const { broken, workload } = this.#world;
    const { runId, pipelineName, invoker, parameters, recovery } = request;
    const name = `${pipelineName}(${parameters.key ?? ""})`;
    const cause = invoker.type === "Manual" ? `${name} ${recovery ? "again" : ""}` : invoker.id;
    if (this.runs.has(runId) || this.#causes.has(cause)) broken("twice", `${name} has a second run.`);
    this.#causes.add(cause);
    const run = { request, name, status: "Queued", sequence: 0, inbox: new Set(), jobs: new Set() };
    run.ended = new Promise((resolve) => (run.end = resolve));
    this.runs.set(runId, run);
    const rules = workload.timed.find((one) => one.name === invoker.name);
    if (invoker.type === "TumblingWindowTrigger") this.#seeWindow(run, rules);
  }

  #seeWindow({ request, name }, rules) {
    const { broken } = this.#world;
    const runsOf = (trigger) => [...this.runs.values()].filter((run) => run.request.invoker.name === trigger);
    const endOf = ({ trigger }) => Date.parse(trigger.scheduledTime);
    const hasSucceeded = (trigger, endMs) =>
      runsOf(trigger).some((run) => run.status === "Succeeded" && endOf(run.request) === endMs);
    const going = runsOf(rules.name).filter(({ status }) => !hasEnded(status));
    if (going.length > rules.maxConcurrency) broken("concurrency", `${name} is one window too many.`);
    if (going.filter((run) => run.name === name).length > 1) broken("twice", `${name} is running already.`);
    const startMs = endOf(request) - MINUTE_MS;
    const lacksOwn = rules.followsItself && startMs > rules.fromMs && !hasSucceeded(rules.name, startMs);
    if (lacksOwn || (rules.upstream && !hasSucceeded(rules.upstream, endOf(request))))
      broken("dependency", `${name} started too soon.`);
  }

  #seeAdmission(run) {
    run.hasBegun = true;
    const { pipelineName, concurrency } = run.request;
    if (concurrency === undefined) return;
    const others = this.openRuns.filter(
      (other) => other !== run && other.hasBegun && other.request.pipelineName === pipelineName,
    );
    if (others.length >= concurrency) this.#world.broken("concurrency", `${run.name} is one run too many.`);
  }

  #lookForSecrets(partition: string, key: string, text: string) {
    const isForRecovery = /^(run|job|trigger)-/.test(partition);
    for (const secret of [CONNECTION_SECRET, INLINE_SECRET, ...(isForRecovery ? [] : [SECURE_ARGUMENT])])
      if (text.includes(secret)) this.#world.broken("secret", `${secret} is stored in ${partition} ${key}.`);
  }

  #textOf(value: string): string {
    if (value.startsWith(PACKED))
      return inflateRawSync(Buffer.from(value.slice(PACKED.length, -1), "base64")).toString();
    return value.startsWith('"') ? this.#payloads.get(JSON.parse(value).split("\n")[0]) : value;
  }
}
