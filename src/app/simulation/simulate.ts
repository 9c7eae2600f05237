// Plays a range of time: its triggers, its scripted arrivals, and the runs that they start.
import { statSync } from "node:fs";
import { ignoredSettingsOf } from "../../checks/validate.ts";
import type { PipelineRunRecord, TriggerRunRecord } from "../../engine/queries/records.ts";
import { UserError } from "../../values/errors.ts";
import { formatInstant } from "../../values/timestamp.ts";
import { loadLocally, type Listen, type LocalOptions } from "../local.ts";
import { type OpenFactory, withOwnApi } from "../own-api.ts";
import { bytesOf } from "./file-bytes.ts";
import { type Arrival, completeEvent } from "./arrivals.ts";
import { type Plan, planSimulation, type Range } from "./plan.ts";
import { Simulation } from "./simulation.ts";

export interface SimulateOptions extends Omit<LocalOptions, "publicUrl">, Range {
  /** Default: every trigger that is not marked Stopped. */
  triggers?: string[];
  arrivals?: Arrival[];
  /** Allows changes to remote stores, and Web calls other than GET beyond this machine. */
  write?: boolean;
  /** Aborting cancels the runs that are going, and gives what has happened so far. */
  signal?: AbortSignal;
  listen: Listen;
}

export interface SimulationResult {
  /** Oldest first. */
  pipelineRuns: PipelineRunRecord[];
  triggerRuns: TriggerRunRecord[];
  /** The names of those that were simulated. */
  triggers: string[];
  /** Those that took place, oldest first. */
  arrivals: Arrival[];
  /** Triggers that could not start, and work that was cut short. */
  faults: string[];
  /** What was assumed or left out. */
  notes: string[];
}

export async function simulate(options: SimulateOptions): Promise<SimulationResult> {
  const { fromMs, toMs, signal } = options;
  const scripted = (options.arrivals ?? []).toSorted((a, b) => a.atMs - b.atMs);
  const arrivals = scripted.filter(({ atMs }) => atMs <= toMs);
  const startMs = Math.min(fromMs, arrivals[0]?.atMs ?? fromMs);
  if (toMs < fromMs)
    throw new UserError("InvalidRange", "The range ends before it starts. Swap the two times.");
  if (startMs < 0) throw new UserError("InvalidRange", "A simulation cannot start before 1970.");

  let address: Promise<string> | undefined;
  const publicUrl = (): Promise<string> => (address ??= options.listen(simulation.engine, plan.factory));
  const opened = (): OpenFactory => ({ engine: simulation.engine, factory: () => plan.factory });
  const { factory, connections } = withOwnApi(
    loadLocally({ ...options, publicUrl }),
    options.answerOwnCall,
    opened,
  );
  const plan = planSimulation(factory, options.triggers ?? [], options);
  const simulation: Simulation = await Simulation.open({
    factory: plan.factory,
    connections,
    startMs,
    write: options.write,
    signal,
    publicUrl,
    observer: options.observer,
  });
  for (const arrival of arrivals) checkArrival(simulation, arrival);

  const { faults, notes } = plan;
  for (const trigger of factory.triggers) {
    if (plan.starts.some(({ name }) => name === trigger.name))
      notes.push(...ignoredSettingsOf(factory, trigger));
  }
  let arrived: Arrival[];
  try {
    arrived = await playRange(simulation, plan, arrivals, options);
    await simulation.playOut();
    const now = formatInstant(simulation.nowMs);
    if (signal?.aborted) faults.push(`The simulation was interrupted at ${now}.`);
    else if (simulation.unfinishedRunIds().length > 0)
      faults.push(`The runs that were still waiting at ${now} showed no sign of ending, and were cancelled.`);
  } finally {
    await simulation.halt();
  }

  if (scripted.length > arrivals.length)
    notes.push(`Arrivals after the end of the range were left out: ${scripted.length - arrivals.length}.`);
  return {
    pipelineRuns: [...simulation.pipelineRuns.values()],
    triggerRuns: [...simulation.triggerRuns.values()],
    triggers: plan.starts.map(({ name }) => name),
    arrivals: arrived,
    faults: [...new Set([...simulation.faults, ...faults])],
    notes,
  };
}

/** So that a mistake in the script shows before anything is written. */
function checkArrival(simulation: Simulation, arrival: Arrival): void {
  if ("path" in arrival) simulation.paths.locate(arrival.path);
  else completeEvent(arrival.event, arrival.atMs);
  if ("file" in arrival && !statSync(arrival.file, { throwIfNoEntry: false })?.isFile()) {
    throw new UserError(
      "FileNotFound",
      `${arrival.file}, which is to arrive as ${arrival.path}, is not a file.`,
    );
  }
}

/** Gives the arrivals that took place. */
async function playRange(
  simulation: Simulation,
  { starts, factory }: Plan,
  arrivals: Arrival[],
  { fromMs, toMs, signal }: SimulateOptions,
): Promise<Arrival[]> {
  const { triggers } = simulation.engine;
  const arrived: Arrival[] = [];
  async function playUntil(timeMs: number, due: Arrival[]): Promise<void> {
    for (const arrival of due) {
      await simulation.advanceTo(arrival.atMs);
      if (signal?.aborted) return;
      await deliver(simulation, arrival);
      arrived.push(arrival);
    }
    await simulation.advanceTo(timeMs);
  }

  // Earlier arrivals find every trigger stopped, so they are just there when the range begins.
  const earlier = arrivals.filter(({ atMs }) => atMs < fromMs);
  await playUntil(fromMs, earlier);
  if (signal?.aborted) return arrived;
  for (const { name, ...first } of starts) await triggers.start(name, first);
  await playUntil(toMs, arrivals.slice(earlier.length));
  await simulation.settle();

  // Event triggers stay started, so that a batch which is still filling gets its run.
  simulation.raisesEvents = false;
  for (const { name, type } of factory.triggers) if (type === "ChainingTrigger") await triggers.stop(name);
  return arrived;
}

async function deliver(simulation: Simulation, arrival: Arrival): Promise<void> {
  if ("event" in arrival) await simulation.sendEvent(arrival.event);
  else if ("delete" in arrival) await simulation.deleteFile(arrival.path);
  else await simulation.putFile(arrival.path, "text" in arrival ? arrival.text : bytesOf(arrival.file));
}
