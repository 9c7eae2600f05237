// A Copy's rows into a table or a procedure, in one transaction.
import type { Column } from "../../../rows/batch.ts";
import { required, UserError } from "../../../values/errors.ts";
import type { WriteGuard } from "../../file-store.ts";
import { splitBatches, tokenize } from "../batches.ts";
import type { Load, ProcedureTarget, TableTarget } from "../database.ts";
import { SQL_ERROR } from "../errors.ts";
import { displayName, quoteIdentifier, quoteName } from "../names.ts";
import { declarationFor } from "../types.ts";
import { describeTable, describeTableType, firstValue, rowColumns, type Table } from "./describe.ts";
import { ServerError } from "./errors.ts";
import { asSent, Intake } from "./rows.ts";
import type { Session } from "./session.ts";
import { Stage, upsertKeys } from "./stage.ts";
import { createTableSql, insertBulk, takeTurn } from "./statements.ts";
import { RowToken, tableCallRequest } from "./tds/requests.ts";
import { isWritable } from "./tds/wire-types.ts";

const DEFAULT_BATCH_ROWS = 10_000;
const COMMIT_WAIT_MS = 600_000;
/** Leaves a count of 1 only if it finds 2. */
const LEAVE_LEVEL = "IF @@TRANCOUNT = 2 COMMIT TRANSACTION ELSE IF @@TRANCOUNT > 0 ROLLBACK TRANSACTION";
const MAY_BE_DDL = /^(?:ALTER|CREATE|DROP|TRUNCATE|RENAME|EXEC|EXECUTE)$/i;

/** One try at a load, on one session. Whoever made it closes the session after a fault, which undoes it. */
export class Loading {
  /** False once rows have been asked for, or something may have taken effect. */
  isRepeatable = true;
  readonly #session: Session;
  readonly #load: Load;
  readonly #guard: WriteGuard;
  #intake: Intake | undefined;
  #hasBegun = false;
  #isScriptDue = true;

  constructor(session: Session, load: Load, guard: WriteGuard) {
    this.#session = session;
    this.#load = load;
    this.#guard = guard;
  }

  /** Synapse allows no DDL in a transaction, so there it begins only when the tables are ready. */
  async run(): Promise<number> {
    const { target, preCopyScript = "" } = this.#load;
    if (!this.#session.isWarehouse) await this.#begin();
    else if (
      [...tokenize(preCopyScript)].some(({ kind, text }) => kind === "word" && MAY_BE_DDL.test(text))
    ) {
      this.isRepeatable = false;
      await this.#load.startSource?.();
      await this.#beforeLastingChange();
      await this.#runScript();
    }
    try {
      const rowCount = await (target.kind === "procedure"
        ? this.#callProcedure(target)
        : this.#writeTable(target));
      await this.#commit();
      return rowCount;
    } catch (error) {
      // The source may be waiting for a lock of ours.
      await this.#session.close();
      throw error;
    } finally {
      await this.#intake?.close();
    }
  }

  async #beforeLastingChange(): Promise<void> {
    this.isRepeatable = false;
    await this.#guard.confirmLease();
  }

  /** Does nothing the second time. */
  async #begin(): Promise<void> {
    if (this.#hasBegun) return;
    this.#hasBegun = true;
    await this.#session.execute("BEGIN TRANSACTION");
    if (this.#isScriptDue) await this.#runScript();
  }

  async #runScript(): Promise<void> {
    this.#isScriptDue = false;
    const script = this.#load.preCopyScript;
    if (script === undefined) return;
    // What follows a ROLLBACK runs outside the transaction, and takes effect at once.
    if (/\bROLLBACK\b/i.test(script)) await this.#beforeLastingChange();
    const run = async (): Promise<void> => {
      for (const batch of splitBatches(script)) await this.#session.execute(batch);
      // A limit left over from deleting in steps would cut the load's own statements short.
      if (/\bROWCOUNT\b/i.test(script)) await this.#session.execute("SET ROWCOUNT 0");
    };
    await (this.#hasBegun ? this.#keepingTransaction("preCopyScript", run) : run());
  }

  /** The user's SQL runs one level down, where a stray COMMIT commits nothing. Synapse has no such levels. */
  async #keepingTransaction(what: string, run: () => Promise<void>): Promise<void> {
    const session = this.#session;
    if (!session.isWarehouse) await session.execute("BEGIN TRANSACTION");
    await run();
    const leave = session.isWarehouse ? "" : `${LEAVE_LEVEL}; `;
    if ((await firstValue(session, `${leave}SELECT @@TRANCOUNT`)) === "1") return;
    throw new UserError(
      SQL_ERROR,
      `${what} ended the load's transaction, or left one of its own open. ` +
        "Give each BEGIN TRANSACTION one COMMIT, and raise an error to undo the load.",
    );
  }

  async #commit(): Promise<void> {
    await this.#begin();
    await this.#guard.confirmLease();
    this.#guard.signal.throwIfAborted();
    // From here a cancel would only hide the outcome.
    this.#session.watch(undefined, COMMIT_WAIT_MS);
    try {
      await this.#session.execute("COMMIT TRANSACTION");
    } catch (error) {
      if (error instanceof ServerError || !(error instanceof UserError)) throw error;
      throw new UserError(
        error.code,
        `${error.message} The load was being committed, so it may have taken effect.`,
      );
    }
  }

  #takeRows(target?: readonly Column[]): Intake {
    this.isRepeatable = false;
    return (this.#intake = new Intake(this.#load.rowsFor(target), this.#load.skipRow));
  }

  async #createTable({ table }: TableTarget, columns: readonly Column[]): Promise<Table> {
    const session = this.#session;
    const declarations = columns.map(
      ({ name, type }) => `${quoteIdentifier(name)} ${declarationFor(type)} NULL`,
    );
    if (!this.#hasBegun) await this.#beforeLastingChange();
    // Of loads that all find the table missing, the first makes it.
    await takeTurn(session, table);
    const made = await describeTable(session, table);
    if (!made) await session.execute(createTableSql(session, quoteName(table), declarations));
    return made ?? required(await describeTable(session, table), "the table just made");
  }

  async #writeTable(target: TableTarget): Promise<number> {
    const session = this.#session;
    const { skipRow, locksTable, isFromSameDatabase } = this.#load;
    const { isWarehouse } = session;
    const found = await describeTable(session, target.table);
    if (!found && !target.autoCreate) {
      throw new UserError(
        SQL_ERROR,
        `SQL error 208: Invalid object name '${displayName(target.table)}'. Create the table, or set tableOption to autoCreate.`,
      );
    }
    const intake = this.#takeRows(found && rowColumns(found.columns));
    const given = await intake.columns();
    if (!given?.length) return 0;
    const table = found ?? (await this.#createTable(target, given));
    const columns = await intake.filled(table.columns, displayName(table.name));
    const keys = target.kind === "upsert" ? upsertKeys(table, target.keys, columns) : undefined;
    if (!(await intake.hasRows())) return 0;

    const skipsKeys =
      !keys &&
      skipRow &&
      table.primaryKey.length > 0 &&
      table.primaryKey.every((key) => columns.includes(key));
    if (!keys && !skipsKeys && !isFromSameDatabase && columns.every(({ type }) => isWritable(type))) {
      const hints = [
        ...(isWarehouse ? [] : ["CHECK_CONSTRAINTS", "FIRE_TRIGGERS"]),
        ...(locksTable ? ["TABLOCK"] : []),
      ];
      await this.#begin();
      await insertBulk(session, quoteName(table.name), columns, intake.encode(columns, RowToken.bulk), hints);
      return intake.rowCount;
    }

    // A table that is made outside a transaction would outlast a failure, unless it is temporary.
    const stage = new Stage(
      session,
      table,
      columns,
      target.kind === "upsert" && !isWarehouse ? target.interimSchema : undefined,
    );
    await stage.create();
    await this.#begin();
    await stage.fill(intake);
    const skipped = skipsKeys ? await stage.skipTakenKeys(skipRow) : 0;
    await (keys ? stage.upsert(keys) : stage.insert());
    if (!isWarehouse) await stage.drop();
    return intake.rowCount - skipped;
  }

  async #callProcedure({
    procedure,
    tableType,
    tableParameter,
    parameters,
  }: ProcedureTarget): Promise<number> {
    const all = await describeTableType(this.#session, tableType);
    const intake = this.#takeRows(rowColumns(all));
    const filled = await intake.filled(all, displayName(tableType));
    const columns = all.map((column) => ({ ...asSent(column), isFilled: filled.includes(column) }));
    const sent = columns.filter(({ isFilled }) => isFilled);
    await this.#begin();
    while (await intake.hasRows()) {
      const rows = intake.encode(sent, RowToken.tableParameter, {
        maxRows: this.#load.batchRows ?? DEFAULT_BATCH_ROWS,
      });
      const call = tableCallRequest(
        procedure,
        { name: tableParameter, type: tableType, columns, rows },
        parameters,
      );
      await this.#keepingTransaction(displayName(procedure), () => this.#session.execute(call));
    }
    return intake.rowCount;
  }
}
