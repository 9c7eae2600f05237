// Through the command that replays a failure, so what fails here fails there. main.ts has its options.
import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";

const SCRIPT = fileURLToPath(new URL("../../scripts/simulate.js", import.meta.url));
const SEEDS = 300;
const PATIENT = { timeout: 300_000 };

/** Gives the totals by name, once every promise has held. */
async function simulate(...args: string[]) {
  const { failures, output } = await new Promise((resolve) => {
    execFile(process.execPath, [SCRIPT, ...args], { maxBuffer: Infinity }, (error, output, errors) =>
      resolve({ failures: error ? errors || error.message : "", output }),
    );
  });
  expect(failures).toBe("");
  const totals = [...output.matchAll(/^([a-zA-Z]+) +(\d+)/gm)].map(([, name, count]) => [
    name,
    Number(count),
  ]);
  return { ...Object.fromEntries(totals), output };
}

test(`${SEEDS} seeds keep every promise, and meet every kind of fault`, PATIENT, async () => {
  const totals = await simulate(`0-${SEEDS - 1}`);
  expect(totals.seeds).toBe(SEEDS);
  const leastPerSeed = {
    ...{ runs: 5, activityRuns: 25, comparedWithFaultFree: 0.3, interrupted: 0.1 },
    ...{
      crashes: 1,
      pauses: 0.4,
      stalls: 0.2,
      throttles: 0.2,
      restarts: 0.2,
      storageFaults: 8,
      messageFaults: 2,
    },
  };
  expect(Object.keys(leastPerSeed).filter((name) => !(totals[name] > leastPerSeed[name] * SEEDS))).toEqual(
    [],
  );
});

test("one crash changes no result, at points spread over a rich workload", PATIENT, async () => {
  const { seeds, crashes } = await simulate("--sweep", "--step", "59");
  expect(seeds).toBeGreaterThan(20);
  expect(crashes).toBe(seeds);
});

test("a seed replays exactly, whatever ran before it", PATIENT, async () => {
  const traceOf = ({ output }) => output.slice(output.lastIndexOf('{"name":'), output.search(/^seeds /m));
  const alone = traceOf(await simulate("7", "--trace"));
  expect(alone).toContain(" commit run-");
  expect(traceOf(await simulate("5-7", "--trace"))).toBe(alone);
});
