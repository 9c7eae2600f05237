import { expect, it } from "vitest";
import { killRounds, KILLS, TIME_LIMIT_MS } from "./kill-rounds.ts";
import { serveSite } from "./sites.ts";

it(`keeps its promises through ${KILLS} kills of serve`, { timeout: TIME_LIMIT_MS }, async () => {
  const { totals, troubles } = await killRounds({ open: serveSite, workerCount: 1, hasDatabase: true });
  console.log("serve:", totals);
  expect(troubles).toEqual([]);
});
