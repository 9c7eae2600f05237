import fc from "fast-check";
import { expect, it } from "vitest";
import { withFaults } from "../support/faults.ts";
import { createMemoryBackend } from "../../src/backends/memory.ts";
import { VirtualClock } from "../support/virtual-clock.ts";
import {
  at,
  DAY,
  failsAt,
  HOUR,
  iso,
  job,
  MINUTE,
  on,
  schedule,
  startTriggers,
  stopped,
  windows,
} from "./triggers-support.ts";

const SEEDED = { seed: 4, numRuns: Number(process.env.MILLRACE_SEEDS ?? 25) };
const TIMEOUT_MS = SEEDED.numRuns * 3000;
const upTo = (max: number, min = 0) => fc.integer({ min, max });
const timespan = (minutes: number) =>
  (minutes < 0 ? "-" : "") + new Date(Math.abs(minutes) * MINUTE).toISOString().slice(11, 19);

/** Each pipeline run with the window of its trigger run. */
async function windowRuns(test) {
  const runs = new Map((await test.pipelineRuns()).map((run) => [run.runId, run]));
  return (await test.triggerRuns())
    .filter(({ triggeredPipelines }) => triggeredPipelines.Job)
    .map(({ triggerName, properties, triggeredPipelines }) => ({
      ...runs.get(triggeredPipelines.Job),
      triggerName,
      startMs: Date.parse(properties.windowStartTime),
      endMs: Date.parse(properties.windowEndTime),
    }));
}

it(
  "starts the same runs under any pattern of late, repeated and concurrent ticks by three workers",
  async () => {
    const triggers = [
      schedule({ frequency: "Minute", interval: 40 }, "S"),
      windows({ maxConcurrency: 2, delay: "00:10:00" }, {}, "U"),
      windows({ interval: 2, dependsOn: [on("U"), on(undefined, "-02:00:00")] }),
    ];
    async function play(ticks: { minute: number; workers: number[] }[], turns = [0]) {
      const clock = new VirtualClock();
      let calls = 0;
      // Each storage call takes its own number of turns, so that workers overtake one another.
      const backend = withFaults(createMemoryBackend(clock), async () => {
        for (let turn = turns[calls++ % turns.length]; turn > 0; turn--) await Promise.resolve();
      });
      const workers = [];
      while (workers.length < 3)
        workers.push(await startTriggers(triggers, [job()], { clock, backend, idleMs: DAY }));
      for (const { minute, workers: ticking } of [
        ...ticks.sort((a, b) => a.minute - b.minute),
        { minute: 315, workers: [0] },
      ]) {
        await clock.pass(Math.max(0, at(0) + minute * MINUTE - clock.now()));
        await clock.during(Promise.all(ticking.map((index) => workers[index].engine.tick())));
      }
      await clock.pass(MINUTE);
      expect(workers.flatMap(({ troubles }) => troubles)).toEqual([]);
      const runs = await workers[0].triggerRuns();
      const fired = runs.filter(({ status }) => status !== "Missed");
      expect(workers.flatMap(({ effects }) => effects.map(({ runId }) => runId)).sort()).toEqual(
        fired.map(({ triggeredPipelines }) => triggeredPipelines.Job).sort(),
      );
      expect(runs.findLast(({ triggerName }) => triggerName === "S").status).toBe("Succeeded");
      return runs
        .map(({ triggerRunId, triggerName, status }) => `${triggerRunId} ${triggerName === "S" || status}`)
        .sort();
    }

    const punctual = await play(
      Array.from({ length: 63 }, (_, index) => ({ minute: index * 5, workers: [0] })),
    );
    expect(punctual).toHaveLength(8 + 8 + 4);
    const tick = fc.record({ minute: upTo(314), workers: fc.array(upTo(2), { minLength: 1, maxLength: 5 }) });
    await fc.assert(
      fc.asyncProperty(fc.array(tick), fc.array(upTo(40), { minLength: 1 }), async (ticks, turns) => {
        expect(await play(ticks, turns)).toEqual(punctual);
      }),
      SEEDED,
    );
  },
  TIMEOUT_MS,
);

it(
  "starts a window when all that it depends on has succeeded, and no sooner",
  async () => {
    const grid = fc.record({
      interval: fc.constantFrom(30, 45, 60, 120),
      start: upTo(-2, -5),
      maxConcurrency: upTo(3, 1),
    });
    const quarters = (max: number, min: number) => upTo(max, min).map((count) => count * 15);
    const range = fc.record({
      offset: quarters(6, -8),
      size: fc.option(quarters(10, 1), { nil: undefined }),
    });
    await fc.assert(
      fc.asyncProperty(
        grid,
        grid,
        range,
        fc.boolean(),
        fc.constantFrom("22", "00", "12"),
        async (u, t, { offset, size }, isSerial, failing) => {
          const settings = ({ interval, start, maxConcurrency }) => ({
            frequency: "Minute",
            interval,
            startTime: iso(start),
            endTime: iso(2),
            maxConcurrency,
          });
          const dependsOn = [
            on("U", timespan(offset), size && timespan(size)),
            ...(isSerial ? [on(undefined, timespan(-t.interval))] : []),
          ];
          const test = await startTriggers(
            [windows(settings(u), failsAt(failing), "U"), windows({ ...settings(t), dependsOn })],
            [job("Job", 200)],
            { idleMs: 15 * MINUTE },
          );
          await test.clock.pass(4 * HOUR);
          const runs = await windowRuns(test);
          /** When the last of the range succeeded, by looking at every quarter of an hour in it. */
          function metAtMs(name: string, start: number, fromMs: number, lengthMs: number) {
            let latestMs = -Infinity;
            for (
              let timeMs = Math.max(fromMs, at(start));
              timeMs < fromMs + lengthMs;
              timeMs += 15 * MINUTE
            ) {
              const run = runs.find(
                ({ triggerName, startMs, endMs }) =>
                  triggerName === name && startMs <= timeMs && timeMs < endMs,
              );
              latestMs = Math.max(latestMs, run?.status === "Succeeded" ? Date.parse(run.runEnd) : Infinity);
            }
            return latestMs;
          }
          for (const { windowStart, status, waitingFor } of await test.firings("T", -9, 9)) {
            const [startMs, lengthMs] = [Date.parse(windowStart), t.interval * MINUTE];
            const readyAtMs = Math.max(
              metAtMs("U", u.start, startMs + offset * MINUTE, (size ?? t.interval) * MINUTE),
              isSerial ? metAtMs("T", t.start, startMs - lengthMs, lengthMs) : -Infinity,
            );
            const run = runs.find((one) => one.triggerName === "T" && one.startMs === startMs);
            if (run) expect(Date.parse(run.runStart)).toBeGreaterThanOrEqual(Math.max(readyAtMs, run.endMs));
            else expect(waitingFor.length).toBeGreaterThan(0);
            if (status === "Waiting") expect(readyAtMs).toBe(Infinity);
          }
        },
      ),
      SEEDED,
    );
  },
  TIMEOUT_MS,
);

it(
  "keeps an account of every hour through edits of size, backfills and hand-overs",
  async () => {
    const change = fc.record({
      interval: fc.constantFrom(1, 2, 3, 4, 12),
      action: fc.constantFrom("missing", "failed", "all", "all", "start"),
      from: upTo(-1, -24),
      length: upTo(24, 1),
      fails: fc.boolean(),
    });
    await fc.assert(
      fc.asyncProperty(fc.array(change, { minLength: 3, maxLength: 7 }), async (changes) => {
        const sized = (interval: number, fails = false) =>
          stopped(
            windows(
              { interval, startTime: iso(-24), endTime: iso(0), maxConcurrency: 24 },
              { failures: Number(fails) },
            ),
          );
        const test = await startTriggers([sized(1)]);
        // The oracle: for each hour of the day, how its latest run ended.
        const hours = Array(24).fill("NotRun");
        const seen = new Set();
        for (const { interval, action, from, length, fails } of changes) {
          await test.edit([sized(interval, fails)]);
          if (action === "start") await test.triggers.start("T", { fromMs: at(from) });
          else await test.backfill(from, from + length, action);
          await test.clock.pass(1000);
          await test.triggers.stop("T");

          const expected = [...hours.keys()].filter((hour) => {
            const start = hour - (hour % interval) - 24;
            if (action === "start") return start + interval > from && hours[hour] === "NotRun";
            const isWanted = action === "all" || hours[hour] === (action === "failed" ? "Failed" : "NotRun");
            return isWanted && start >= from && start + interval <= from + length;
          });
          const added = (await windowRuns(test)).filter(({ runId }) => !seen.has(runId) && seen.add(runId));
          const ran = added.flatMap(({ startMs, endMs }) =>
            [...hours.keys()].filter((hour) => startMs <= at(hour - 24) && at(hour - 24) < endMs),
          );
          expect(ran.sort((a, b) => a - b)).toEqual(expected);
          for (const hour of ran) hours[hour] = fails ? "Failed" : "Succeeded";

          const worst = (index: number) =>
            ["Failed", "NotRun", "Succeeded"].find((status) =>
              hours.slice(index * interval, (index + 1) * interval).includes(status),
            );
          const standings = (await test.firings("T", -24, 0)).map(({ status }) =>
            status.replace("Skipped", "NotRun"),
          );
          expect(standings).toEqual(Array.from({ length: 24 / interval }, (_, index) => worst(index)));
        }
      }),
      SEEDED,
    );
  },
  TIMEOUT_MS,
);
