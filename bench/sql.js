// A million rows into a table and out again, as whole `millrace run` commands. With MILLRACE_TEST_SQL set to a
// connection string, also on that server, beside a script that does the same with the bare driver.
import { closeSync, mkdirSync, openSync, readFileSync, rmSync, writeFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import { copyActivity, writeCopyFactory } from "./copy/factory.js";
import { measure, millrace } from "./copy/measure.js";
import { pipeline, reference } from "./definitions.js";
import { inScratchFolder, median, pathOf, printTable, writeFactory } from "./support.js";

const ROW_COUNT = Number(process.env.SQL_BENCH_ROWS ?? 1_000_000);
const ROUNDS = 3;
const TABLE = `millrace_bench_${process.pid}`;
const COLUMNS = {
  id: "bigint",
  customer: "nvarchar(50)",
  quantity: "int",
  price: "decimal(38,2)",
  weight: "float",
  paid: "bit",
  updated: "datetime2(7)",
  note: "nvarchar(200)",
};
const HEADINGS = ["Job", "s", "Driver", "Ratio", "CPU s", "Driver", "Peak MB", "Driver"];

function writeRows(path) {
  const file = openSync(path, "w");
  let text = `${Object.keys(COLUMNS)}\n`;
  for (let id = 1; id <= ROW_COUNT; id++) {
    const mix = Math.imul(id, 2_654_435_761) >>> 0;
    const updated = new Date(1_700_000_000_000 + mix * 7).toISOString().slice(0, 23).replace("T", " ");
    const [price, weight] = [((mix % 1e7) / 100).toFixed(2), (mix % 1e6) / 1000];
    const note = `order ${mix.toString(36)} for the north`;
    text += `${id},Chloé ${mix % 9973},${mix % 500},${price},${weight},${mix % 3 === 0},${updated},${note}\n`;
    if (id % 10_000 !== 0 && id < ROW_COUNT) continue;
    writeSync(file, text);
    text = "";
  }
  closeSync(file);
}

/** Gives functions that run one pipeline, and one statement. */
function writeSqlFactory(scratch, binding) {
  const [, folder, , ...home] = writeCopyFactory(scratch, []);
  const table = [reference("Dataset", "Table")];
  const copy = copyActivity("Copy", ["csv", "in", "rows.csv"], ["csv", "out", "rows.csv"]);
  const linkedServiceName = reference("LinkedService", "Sql");
  writeFactory(folder, {
    linkedService: [{ name: "Sql", properties: { type: "SqlServer", typeProperties: {} } }],
    dataset: [
      {
        name: "Table",
        properties: {
          type: "SqlServerTable",
          linkedServiceName,
          typeProperties: { schema: "dbo", table: TABLE },
        },
      },
    ],
    pipeline: [pipeline("In", [{ ...copy, outputs: table }]), pipeline("Out", [{ ...copy, inputs: table }])],
  });
  writeFileSync(
    join(folder, "millrace.json"),
    JSON.stringify({ linkedServices: { Disk: { folder: "../data" }, Sql: binding } }),
  );
  return {
    copy: (name) => millrace("run", folder, name, ...home),
    sql: (text) => millrace("sql", folder, "Sql", text, ...home),
  };
}

const bareDriver = (...args) => measure(pathOf("bench/sql/driver.js"), TABLE, ...args);

function compare(scratch, title, binding, bare) {
  const { copy, sql } = writeSqlFactory(scratch, binding);
  const [input, output] = ["in", "out"].map((folder) => join(scratch, "data", folder, "rows.csv"));
  const sides = [{ in: () => copy("In"), out: () => copy("Out"), runs: { in: [], out: [] } }];
  if (bare)
    sides.push({ in: () => bare("in", input), out: () => bare("out", output), runs: { in: [], out: [] } });
  sql(`CREATE TABLE dbo.${TABLE} (${Object.entries(COLUMNS).map((pair) => `${pair.join(" ")} NULL`)})`);
  try {
    for (let round = 0; round < ROUNDS; round++) {
      for (const side of sides) {
        sql(`TRUNCATE TABLE dbo.${TABLE}`);
        side.runs.in.push(side.in());
        // PostgreSQL-based servers do extra work on the first read of new rows.
        sql(`SELECT COUNT(*) AS n FROM dbo.${TABLE}`);
        rmSync(output, { force: true });
        side.runs.out.push(side.out());
        const written = readFileSync(output, "latin1").split("\n").length - 2;
        if (written !== ROW_COUNT) throw new Error(`${title} gave back ${written} of ${ROW_COUNT} rows.`);
      }
    }
  } finally {
    sql(`DROP TABLE dbo.${TABLE}`);
  }
  return ["in", "out"].map((way) => {
    const both = (pick, name) => sides.map(({ runs }) => pick(runs[way].map((usage) => usage[name])));
    const [wall, cpu, peak] = [
      both(median, "wall"),
      both(median, "cpu"),
      both((all) => Math.max(...all), "peakMb"),
    ];
    const figures = [wall[0], wall[1], wall[1] && wall[0] / wall[1], cpu[0], cpu[1]].map((figure) =>
      figure?.toFixed(2),
    );
    return [`${title}, ${way}`, ...figures, peak[0].toFixed(0), peak[1]?.toFixed(0)].map(
      (cell) => cell ?? "",
    );
  });
}

export async function run() {
  const server = process.env.MILLRACE_TEST_SQL;
  const rows = await inScratchFolder((scratch) => {
    for (const folder of ["in", "out"]) mkdirSync(join(scratch, "data", folder), { recursive: true });
    writeRows(join(scratch, "data", "in", "rows.csv"));
    const local = compare(scratch, "Local database", { database: "../bench.duckdb" });
    if (!server) return local;
    const binding = { connectionString: { env: "MILLRACE_TEST_SQL" } };
    return [...local, ...compare(scratch, "Server", binding, bareDriver)];
  });
  printTable(`${ROW_COUNT.toLocaleString("en-US")} rows between CSV and a table, as whole processes`, [
    HEADINGS,
    ...rows,
  ]);
}
