// A load's rows wait in a temporary table. Its source may need to write, so the load takes its turn only afterwards.
import { spanOf, type Column } from "../../../rows/batch.ts";
import { ahead } from "../../../values/ahead.ts";
import { UserError } from "../../../values/errors.ts";
import type { Load, SqlName } from "../database.ts";
import { SQL_ERROR } from "../errors.ts";
import { columnIndex, type TableShape } from "./catalog.ts";
import { sqlTypeFor } from "./commands.ts";
import { JsonRows } from "./json-rows.ts";
import type { Relation } from "./language/scope.ts";
import { newStorageName, plainShape, storageColumns } from "./objects.ts";
import { resultColumns } from "./results.ts";
import type { Session } from "./session.ts";
import { conversion } from "./values/conversions.ts";
import { storageOf } from "./values/families.ts";
import { fitting } from "./values/fitting.ts";
import { columnLabel } from "./writing.ts";

/** Has the columns that the rows fill, with the target's names and types. */
export type Stage = Relation & { rowCount: number; rowBytes: number };

interface Intake {
  stage: Stage;
  rows: JsonRows;
  insert: (json: Uint8Array) => Promise<number>;
}

/** A statement has a cost for each column, so the wider the rows, the more of them it is given. */
const SENT_BYTES = 1024 * 1024;
const SENT_BYTES_PER_COLUMN = 8 * 1024;

async function openIntake(
  session: Session,
  name: SqlName,
  given: readonly Column[],
  target?: TableShape,
): Promise<Intake> {
  const routes = given.map((column) => {
    const from = sqlTypeFor(column.type);
    const to = target?.columns[columnIndex(target, column.name)] ?? { name: column.name, type: from };
    const convert = conversion(from, to.type, { column: columnLabel(name, to.name) });
    return { to, convert, fits: fitting(from, to.type) };
  });
  const shape = plainShape(routes.map(({ to }) => to));
  const sql = newStorageName();
  await session.execute(`CREATE TEMP TABLE ${sql} (${storageColumns(shape)})`);
  const values = shape.columns.map(({ type }, index) => `CAST(texts[${index + 1}] AS ${storageOf(type)})`);
  const texts = `SELECT unnest(from_json(sent, '[["VARCHAR"]]')) AS texts FROM (SELECT decode($1) AS sent)`;
  return {
    stage: { sql, columns: shape.columns, rowCount: 0, rowBytes: 0 },
    rows: new JsonRows(routes),
    insert: await session.prepare(`INSERT INTO ${sql} SELECT ${values.join(", ")} FROM (${texts})`),
  };
}

async function send(session: Session, { stage, rows, insert }: Intake): Promise<void> {
  const json = rows.take();
  await session.makeRoomFor(stage);
  stage.rowCount += await insert(json);
}

/** Undefined if no batch came, so that not even the columns are known. */
export async function stageRows(
  session: Session,
  load: Load,
  name: SqlName,
  target?: TableShape,
): Promise<Stage | undefined> {
  let intake: Intake | undefined;
  let names: string | undefined;
  // DuckDB takes one lot of rows on its own thread while the next is gathered.
  let sending: Promise<void> | undefined;
  try {
    for await (const batch of load.rowsFor(target && resultColumns(target.columns))) {
      session.signal.throwIfAborted();
      if (batch.columns.length === 0) continue;
      intake ??= await openIntake(session, name, batch.columns, target);
      const own = JSON.stringify(batch.columns.map((column) => column.name));
      if (own !== (names ??= own)) {
        throw new UserError(
          SQL_ERROR,
          `${batch.placeOf(0)} has other columns than the rows before it. Give the Copy a mapping.`,
        );
      }
      const { stage, rows } = intake;
      const { low, high } = spanOf(batch);
      stage.rowBytes = Math.max(stage.rowBytes, Math.ceil((high - low) / Math.max(batch.rowCount, 1)));
      await rows.add(batch, load.skipRow);
      if (rows.byteCount < SENT_BYTES + SENT_BYTES_PER_COLUMN * stage.columns.length) continue;
      await sending;
      sending = ahead(send(session, intake));
    }
  } finally {
    await sending;
  }
  if (intake) await send(session, intake);
  return intake?.stage;
}
