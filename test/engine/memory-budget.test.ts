import { getEventListeners } from "node:events";
import { setImmediate as nextTurn } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { MemoryBudget } from "../../src/engine/runs/memory-budget.ts";

const { signal } = new AbortController();

test("attempts that all ask for more end in the order they asked, within the budget", async () => {
  const sizes = fc.array(fc.integer({ min: 10, max: 150 }), { minLength: 1, maxLength: 30 });
  const property = fc.asyncProperty(sizes, async (neededMb) => {
    const budget = new MemoryBudget(100);
    const inUse = new Map<number, number>();
    const admitted = [];
    const attempts = neededMb.map((sizeMb, position) =>
      budget.within(10, signal, async (withMemory) => {
        await nextTurn();
        await withMemory(sizeMb, async () => {
          admitted.push(position);
          inUse.set(position, sizeMb);
          if (inUse.size > 1) expect([...inUse.values()].reduce((a, b) => a + b)).toBeLessThanOrEqual(100);
          await nextTurn();
          inUse.delete(position);
        });
      }),
    );
    await Promise.all(attempts);
    expect(admitted).toEqual([...neededMb.keys()]);
  });
  await fc.assert(property, { seed: 1 });
});

test("one that is aborted while it waits gives way, and leaves the budget whole", async () => {
  const budget = new MemoryBudget(100);
  const done = [];
  const ask = (name, sizeMb, own = signal, work = async () => {}) =>
    budget.within(1, own, (withMemory) => withMemory(sizeMb, () => work().then(() => void done.push(name))));
  let release;
  const holding = ask("holder", 60, signal, () => new Promise((resolve) => (release = resolve)));
  const controller = new AbortController();
  const aborted = ask("aborted", 60, controller.signal);
  const small = ask("small", 10);
  await nextTurn();
  expect(done).toEqual([]);

  controller.abort(new Error("cancelled"));
  await expect(aborted).rejects.toThrow("cancelled");
  await small;
  release();
  await holding;
  // This needs all of it at once.
  await budget.within(50, signal, () => budget.within(50, signal, async () => void done.push("both")));
  expect(done).toEqual(["small", "holder", "both"]);
});

test("an attempt that trades its share often leaves no listener on its signal", async () => {
  const own = new AbortController().signal;
  await new MemoryBudget(100).within(1, own, async (withMemory) => {
    for (let trade = 0; trade < 3; trade++) await withMemory(50, async () => {});
  });
  expect(getEventListeners(own, "abort")).toEqual([]);
});
