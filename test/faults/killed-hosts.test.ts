import { expect, it } from "vitest";
import { killRounds, KILLS, TIME_LIMIT_MS } from "./kill-rounds.ts";
import { functionsSite } from "./sites.ts";

it(`keeps its promises through ${KILLS} kills among three hosts`, { timeout: TIME_LIMIT_MS }, async () => {
  const { totals, troubles } = await killRounds({ open: functionsSite, workerCount: 3, hasDatabase: false });
  console.log("Functions:", totals);
  expect(troubles).toEqual([]);
});
