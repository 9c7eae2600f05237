// The watermark template under its own schedule, while the source changes and runs fail or are killed.
import { expect, it } from "vitest";
import { seededRandom } from "../../src/values/digest.ts";
import { UserError } from "../../src/values/errors.ts";
import { mortalHost } from "./mortal-host.ts";
import { at, fromTemplate } from "./support.ts";

/** Each pass has every mishap once, in 28 rounds. */
const PASSES = Number(process.env.MILLRACE_PASSES ?? 1);
const ROUND_MS = 15 * 60_000;
const TICKS_PER_SECOND = 10_000_000;
const LOOK_BACK_TICKS = 300 * TICKS_PER_SECOND;
const SQL_POINTS = [
  "after ReadWatermark",
  "before load",
  "within load",
  "after load",
  "before AdvanceWatermark",
  "after AdvanceWatermark",
];
const MISHAPS = [
  ...[...SQL_POINTS, "commit", "commit"].map((point) => ({ kind: "kill", point })),
  ...["within load", "before AdvanceWatermark"].map((point) => ({ kind: "fail", point })),
  ...["before load", "after load"].map((point) => ({ kind: "change", point })),
];
const ROWS =
  "SELECT TripID, CustomerID, CONVERT(VARCHAR(27), LastModifiedTime, 121) AS Time FROM dbo.FactTrips ORDER BY TripID";

function timeText(ticks: number) {
  const second = new Date(at("10:00:00") + Math.floor(ticks / TICKS_PER_SECOND) * 1000).toISOString();
  return `${second.slice(0, 10)} ${second.slice(11, 20)}${String(ticks % TICKS_PER_SECOND).padStart(7, "0")}`;
}

/** What the source should hold, and the SQL of each change to it. */
function trips(below: (limit: number) => number) {
  const rows: { customer: number; ticks: number }[] = [];
  let latest = LOOK_BACK_TICKS;
  const times = [
    () => latest + 1 + below(3 * LOOK_BACK_TICKS),
    () => latest + 1 + below(3 * LOOK_BACK_TICKS),
    // On the mark and next to it; then late, as far as the very edge of the look-back.
    () => latest,
    () => latest + 1,
    () => latest - below(LOOK_BACK_TICKS),
    () => latest - LOOK_BACK_TICKS,
  ];
  function change() {
    const row = { customer: below(1000), ticks: times[below(times.length)]() };
    const recent = rows.length - 1 - below(Math.min(rows.length, 8));
    const isUpdate = below(3) === 0 && rows[recent]?.ticks < row.ticks;
    const id = isUpdate ? recent : rows.length;
    rows[id] = row;
    latest = Math.max(latest, row.ticks);
    return isUpdate
      ? `UPDATE dbo.FactTrips SET CustomerID = ${row.customer}, LastModifiedTime = '${timeText(row.ticks)}' WHERE TripID = ${id};`
      : `INSERT INTO dbo.FactTrips VALUES (${id}, ${row.customer}, '${timeText(row.ticks)}');`;
  }
  return {
    changes: () => Array.from({ length: 1 + below(3) }, change).join("\n"),
    rows: () => rows.map((row, id) => ({ TripID: id, CustomerID: row.customer, Time: timeText(row.ticks) })),
  };
}

it(
  "keeps an upsert sink equal to its source through failures, kills and changes",
  { timeout: PASSES * 180_000 },
  async () => {
    const factory = await fromTemplate("watermark");
    const random = seededRandom("watermark rounds");
    const below = (limit: number) => Math.floor(random() * limit);
    const model = trips(below);
    await factory.source("TRUNCATE TABLE dbo.FactTrips");
    await factory.warehouse("DELETE FROM dbo.TablesToLoad WHERE TableName = 'Customers'");

    let planned: { kind: string; point: string; skips: number } | undefined;
    const host = await mortalHost(factory.folder, at("00:01:00"), async (point) => {
      if (planned?.point !== point || planned.skips-- > 0) return;
      const { kind } = planned;
      planned = undefined;
      if (kind === "fail") throw new UserError("SqlConnectionFailed", "The connection was lost.");
      return kind === "change" ? factory.source(model.changes()) : "kill";
    });

    let round = 0;
    async function play(hasChanges: boolean) {
      if (hasChanges) await factory.source(model.changes());
      host.activityRuns.length = host.runs.length = 0;
      await host.passUntil(at("00:10:00") + ++round * ROUND_MS);
    }

    for (let pass = 0; pass < PASSES; pass++) {
      for (const [index, { kind, point }] of MISHAPS.entries()) {
        const what = `${kind} ${point} in round ${round + 1}`;
        planned = { kind, point, skips: point === "commit" ? below(30) : 0 };
        await play(true);
        expect(planned, what).toBeUndefined();
        // Without new changes, nothing but the mark can bring back what the mishap left out.
        await play(below(2) === 0);
        expect(host.runs.at(-1), what).toMatchObject({ pipelineName: "LoadAllTables", status: "Succeeded" });
        expect(await factory.warehouse(ROWS), what).toEqual(model.rows());
        if (index % 3 > 0) continue;
        await play(false);
        expect(
          host.activityRuns.map((run) => run.activityType),
          `quiet round ${round}`,
        ).not.toContain("Copy");
      }
    }
    expect(host.troubles).toEqual([]);
    expect(await factory.source(ROWS)).toEqual(model.rows());
    expect(await factory.warehouse("SELECT * FROM dbo.WatermarkHistory WHERE NewMark < OldMark")).toEqual([]);
  },
);
