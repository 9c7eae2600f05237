// Loads rows into a local database, and stays just before the commit, or in a long query after it.
import { openLocalDatabase } from "../../dist/src/connectors/sql/local/database.js";
import { BatchBuilder } from "../../dist/src/rows/builder.js";

const [file, mode] = process.argv.slice(2);
const database = openLocalDatabase(file);
const { signal } = new AbortController();

// More than DuckDB's row group, so that rows reach the file before the commit.
async function* rowsFor(columns) {
  const builder = new BatchBuilder(columns, String);
  for (let id = 1; id <= 130_000; id++) {
    builder.add([String(id)], id);
    if (builder.isFull) yield builder.take();
  }
  yield builder.take();
}

function pause() {
  console.log("paused");
  return new Promise(() => setInterval(() => {}, 1000));
}

const target = { kind: "insert", table: { name: "T" }, autoCreate: false };
const confirmLease = mode === "before the commit" ? pause : async () => {};
await database.load({ target, preCopyScript: "TRUNCATE TABLE T", rowsFor }, { signal, confirmLease });

// Decimals are multiplied by a callback, and whole numbers by DuckDB itself.
const factor = mode === "exit" ? "CAST(1 AS bigint)" : "1.5";
const text = `SELECT MAX(a.id * ${factor} * b.id) FROM T a CROSS JOIN T b`;
void database.run({ text }, signal).next();
if (mode === "exit") setTimeout(() => process.exit(3), 300);
if (mode === "crash") setTimeout(() => void Promise.reject(new Error("Something broke")), 300);
await pause();
