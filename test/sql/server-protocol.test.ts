import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { inspect } from "node:util";
import { describe, expect, test, vi } from "vitest";
import { createConnections } from "../../src/connectors/connections.ts";
import type { LoadTarget } from "../../src/connectors/sql/database.ts";
import { STRING } from "../../src/rows/types.ts";
import { execute, filling, guard, insertInto, numbered, signal, upsertInto } from "./conformance.ts";
import { openBound, optionsFor, PASSWORD, sales, scripted, tableScript } from "./tds/open.ts";
import { sendPackets, startResponder, type Received, type Script } from "./tds/responder.ts";
import {
  BEGUN,
  columns,
  counting,
  DONE,
  error,
  info,
  INT,
  int,
  NVARCHAR,
  nvarchar,
  row,
  scalar,
  TRANSACTION,
  utf16,
} from "./tds/tokens.ts";

// The real ones would leave the machine. These give what they were made with as their token.
vi.mock("@azure/identity", () => {
  class Credential {
    getToken;
    constructor(...given: unknown[]) {
      this.getToken = async () => ({ token: JSON.stringify(given), expiresOnTimestamp: Infinity });
    }
  }
  return { ClientSecretCredential: Credential, ManagedIdentityCredential: Credential };
});

const ONE = scalar(INT, int(1));
const NAMES = ["id", "label"];
const TABLE = { name: "t" };
const table = tableScript(columns(["id", INT, "0800"], ["label", NVARCHAR]));
function hangUp({ socket }: Received) {
  socket.destroy();
  return null;
}

/** Gives these answers to the first requests that match, and `rest` to all others. */
function atFirst(
  matches: (request: Received) => boolean,
  answers: Script[],
  rest: Script = () => undefined,
): Script {
  return (request) => ((matches(request) && answers.shift()) || rest)(request);
}
const isQuery = ({ text }: Received) => text === "q";
const isLogin = ({ kind }: Received) => kind === "login";
const answering: Script = (request) => (isQuery(request) ? ONE : undefined);

describe("signing in", () => {
  const CLIENT = "11111111-2222-3333-4444-555555555555";

  async function loginFor(properties: object, given = {}) {
    const { address, of } = await startResponder();
    const service = sales({ server: address, database: "sales", encrypt: "optional", ...properties });
    await execute(await createConnections({ ...optionsFor("azure"), ...given }).database(service), "q");
    return of("login")[0]?.hex;
  }

  test("sends an identity's token, which is good only for SQL", async () => {
    const getToken = vi.fn(async () => ({ token: "the-token", expiresOnTimestamp: Infinity }));
    expect(await loginFor({}, { credential: { getToken } })).toContain(utf16("the-token"));
    expect(getToken.mock.calls).toMatchObject([["https://database.windows.net/.default", {}]]);
  });

  test("picks a user-assigned identity, or a service principal", async () => {
    const connectionString = `Authentication=Active Directory Managed Identity;User ID=${CLIENT}`;
    expect(await loginFor({ connectionString })).toContain(utf16(`[{"clientId":"${CLIENT}"}]`));
    const principal = { servicePrincipalId: CLIENT, servicePrincipalKey: "key", tenant: "tenant" };
    expect(await loginFor(principal)).toContain(utf16(`["tenant","${CLIENT}","key"]`));
  });

  test("offers NTLM for a Windows account", async () => {
    const login = await loginFor({
      authenticationType: "Windows",
      userName: "CORP\\etl",
      password: PASSWORD,
    });
    expect(login).toContain(Buffer.from("NTLMSSP").toString("hex"));
  });

  test("keeps a credential's own words out of its failure", async () => {
    const getToken = () => Promise.reject(new Error(`AADSTS7000215 with ${PASSWORD}`));
    const fault = await loginFor({}, { credential: { getToken } }).catch((thrown) => thrown);
    expect(fault.message).toContain("AADSTS7000215");
    expect(inspect(fault)).not.toContain(PASSWORD);
  });

  test("sends no password to a server that cannot encrypt, unless told to", async () => {
    const { address, of } = await startResponder();
    const database = await openBound(`Server=${address};UID=loader;PWD=${PASSWORD}`);
    await expect(execute(database, "q")).rejects.toThrow("Encrypt=False");
    expect(of("login")).toEqual([]);
  });

  test("reports a refused login once, without the password", async () => {
    const { database, of } = await scripted((request) =>
      isLogin(request) ? error(18456, `Login failed: ${PASSWORD}`) : undefined,
    );
    const fault = await execute(database, "q").catch((thrown) => thrown);
    expect(fault.message).toMatch(/sales\. SQL error 18456: Login failed/);
    expect(inspect(fault)).not.toContain(PASSWORD);
    expect(of("login")).toHaveLength(1);
  });

  test.each(["prelogin", "login", "batch"])("fails plainly on nonsense in answer to a %s", async (when) => {
    const { database } = await scripted(({ kind }) => (kind === when ? "0102" : undefined));
    await expect(execute(database, "q")).rejects.toMatchObject({ code: "SqlConnectionFailed" });
  });

  test("gives up on a silent server when aborted", async () => {
    const controller = new AbortController();
    const { database } = await scripted(() => {
      controller.abort(new Error("stop"));
      return null;
    });
    await expect(execute(database, "q", controller.signal)).rejects.toThrow("stop");
  });
});

describe("commands", () => {
  test("give messages, and count changed rows but not selected ones", async () => {
    const reply =
      info(5701, "Changed") +
      info(0, "half") +
      counting("c5", 2) +
      columns(["n", INT]) +
      row(int(1)) +
      counting("c1", 1) +
      DONE;
    const { database } = await scripted((request) => (isQuery(request) ? reply : undefined));
    expect(await execute(database, "q")).toMatchObject({
      messages: ["half"],
      rowsAffected: 2,
      rows: [["1"]],
    });
  });

  test("fail with the server's number and message, which a secure activity hides", async () => {
    const { database } = await scripted((request) =>
      isQuery(request) ? error(245, `Cannot convert 'Ada' or '${PASSWORD}'.`) : undefined,
    );
    const fault = await execute(database, "q").catch((thrown) => thrown);
    expect(fault.message).toContain("SQL error 245: Cannot convert 'Ada'");
    expect(fault.withoutData).toMatch(/^SQL error 245: \*+$/);
    expect(inspect(fault)).not.toContain(PASSWORD);
  });

  test("refuse a parameter's name that would be SQL", async () => {
    const { database, of } = await scripted();
    const parameters = [{ name: "a int) DROP TABLE t --", type: STRING, value: "" }];
    await expect(execute(database, { procedure: { name: "p" }, parameters })).rejects.toThrow("not the name");
    expect(of("call")).toEqual([]);
  });

  test.each(["an abort", "a time-out", "an early return"])("send an attention on %s", async (cause) => {
    const controller = new AbortController();
    const { database, of, sockets } = await scripted((request) => {
      if (!isQuery(request)) return undefined;
      if (cause === "an abort") controller.abort(new Error(cause));
      if (cause === "an early return") sendPackets(request.socket, info(0, "working"), { isLast: false });
      return null;
    });
    const timeoutMs = cause === "a time-out" ? 50 : undefined;
    const running = database.run({ text: "q", timeoutMs, isRepeatable: true }, controller.signal);
    const events = running[Symbol.asyncIterator]();
    if (cause === "an early return") await events.next().then(() => events.return?.());
    else await expect(events.next()).rejects.toThrow(timeoutMs ? "timed out" : cause);
    expect(of("attention")).toHaveLength(1);
    await vi.waitUntil(() => sockets.every(({ destroyed }) => destroyed), 30_000);
  });

  test("hold the server back while rows are not taken", async () => {
    const block = row(nvarchar("x".repeat(120))).repeat(1000);
    const BLOCKS = 200;
    let sent = 0;
    async function flood({ socket }: Received) {
      sendPackets(socket, columns(["v", NVARCHAR]), { isLast: false });
      for (; sent < BLOCKS; sent++)
        if (!sendPackets(socket, block, { isLast: false })) await once(socket, "drain");
      sendPackets(socket, DONE);
    }
    const { database } = await scripted((request) => {
      if (!isQuery(request)) return undefined;
      void flood(request);
      return null;
    });
    let [rowCount, sentMeanwhile] = [0, 0];
    for await (const event of database.run({ text: "q" }, signal)) {
      if (event.kind !== "rows") continue;
      while (rowCount === 0 && sentMeanwhile < sent) [sentMeanwhile] = await Promise.all([sent, sleep(100)]);
      rowCount += event.batch.rowCount;
    }
    expect(sentMeanwhile).toBeLessThan(BLOCKS);
    expect(rowCount).toBe(1000 * BLOCKS);
  });
});

describe("retries", () => {
  const paused = () => error(40613, "Database is not currently available.");
  const deadlock = () => error(1205, "Transaction was deadlocked.");

  test("wait for a paused database, whatever the command", async () => {
    const { database, of } = await scripted(atFirst(isLogin, [paused, hangUp], answering));
    expect((await execute(database, "q")).rows).toEqual([["1"]]);
    expect(of("login")).toHaveLength(3);
  });

  test.each([deadlock, hangUp])("send only a repeatable command again after %o", async (fault) => {
    const { database, received } = await scripted(atFirst(isQuery, [fault, fault], answering));
    await expect(execute(database, "q")).rejects.toThrow(/1205|was lost/);
    expect(received.filter(isQuery)).toHaveLength(1);
    expect((await execute(database, { text: "q", isRepeatable: true })).rows).toEqual([["1"]]);
  });

  test("never repeat rows", async () => {
    const late = () => columns(["n", INT]) + row(int(1)) + counting("c1", 1) + deadlock();
    const { database } = await scripted(atFirst(isQuery, [late], answering));
    await expect(execute(database, { text: "q", isRepeatable: true })).rejects.toThrow("1205");
  });

  test("start a load again only before it has asked for rows", async () => {
    const matches = ({ text, kind }: Received) => text === "DELETE t" || kind === "bulk";
    const { database, received } = await scripted(atFirst(matches, [deadlock, table, deadlock], table));
    const rowsFor = vi.fn(filling(NAMES, numbered(3)));
    await expect(
      database.load({ target: insertInto(TABLE), preCopyScript: "DELETE t", rowsFor }, guard),
    ).rejects.toThrow("1205");
    expect(received.filter(matches)).toHaveLength(3);
    expect(rowsFor).toHaveBeenCalledOnce();
  });
});

describe("the pool", () => {
  test("resets a connection before it is used again, and replaces a dead one", async () => {
    const { database, of, sockets } = await scripted(answering);
    await execute(database, { text: "q", isolationLevel: "ReadUncommitted" });
    await execute(database, "q");
    expect(
      of("batch")
        .map(({ text, resets }) => [text.split("\n").at(-1), resets])
        .slice(1),
    ).toEqual([
      ["SET TRANSACTION ISOLATION LEVEL READ UNCOMMITTED", false],
      ["q", false],
      ["SET TRANSACTION ISOLATION LEVEL READ COMMITTED", true],
      ["q", false],
    ]);
    sockets[0]?.destroy();
    expect((await execute(database, "q")).rows).toEqual([["1"]]);
    expect(sockets).toHaveLength(2);
  });

  test("never lends a connection with an open transaction", async () => {
    const { database, sockets } = await scripted(atFirst(isQuery, [() => BEGUN]));
    await expect(execute(database, "q")).rejects.toThrow("rolled back");
    await execute(database, "q");
    expect(sockets).toHaveLength(2);
  });

  test("closes idle connections, so that a serverless database can pause", async () => {
    const { database, sockets } = await scripted();
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    await execute(database, "q").finally(() => vi.advanceTimersByTime(30_000).useRealTimers());
    expect(await vi.waitUntil(() => sockets[0]?.destroyed, 20_000)).toBe(true);
  });

  test("holds the process open only while a connection is in use", async () => {
    const sockets = () => process.getActiveResourcesInfo().filter((kind) => kind === "TCPSocketWrap").length;
    let whileInUse = 0;
    const { database } = await scripted(() => void (whileInUse = sockets()));
    for (let use = 0; use < 2; use++) {
      await execute(database, "q");
      expect(sockets()).toBe(whileInUse - 1);
    }
  });

  test("serves many loads that each read while they write", async () => {
    const { database } = await scripted((request) => (isQuery(request) ? ONE : table(request)));
    let arrived = 0;
    const load = () =>
      database.load(
        {
          target: insertInto(TABLE),
          async *rowsFor(target) {
            arrived++;
            await vi.waitUntil(() => arrived === 40, 50_000);
            yield* filling(["id"], (await execute(database, "q")).rows)(target);
          },
        },
        guard,
      );
    expect(await Promise.all(Array.from({ length: 40 }, load))).toEqual(Array(40).fill(1));
  });
});

describe("loads", () => {
  const [AZURE_SQL, SYNAPSE] = [5, 6];

  /** The first words of what was sent, and `*` for whatever is in the transaction. */
  async function stepsOf(edition: number, preCopyScript: string, target: LoadTarget) {
    const steps: string[] = [];
    const { database } = await scripted(
      (request) => {
        const [words] =
          /^(?!SELECT|DECLARE)[A-Z]+(?: BULK)?/.exec(request.kind === "batch" ? request.text : "") ?? [];
        if (words) steps.push(words + (request.transaction === TRANSACTION ? "*" : ""));
        return table(request);
      },
      { edition },
    );
    const confirmLease = async () => void steps.push("lease");
    await database.load(
      { target, preCopyScript, rowsFor: filling(NAMES, numbered(2)) },
      { signal, confirmLease },
    );
    return steps.join(", ");
  }

  test("are one transaction, committed after the lease is confirmed", async () => {
    expect(await stepsOf(AZURE_SQL, "TRUNCATE TABLE t", upsertInto(TABLE, ["id"]))).toBe(
      "BEGIN, BEGIN*, TRUNCATE*, IF*, CREATE*, INSERT BULK*, DELETE*, UPDATE*, INSERT*, DROP*, lease, COMMIT*",
    );
  });

  test("keep only DDL out of the transaction on Synapse", async () => {
    expect(await stepsOf(SYNAPSE, "TRUNCATE TABLE t", insertInto(TABLE))).toBe(
      "lease, TRUNCATE, BEGIN, INSERT BULK*, lease, COMMIT*",
    );
    expect(await stepsOf(SYNAPSE, "DELETE t", upsertInto(TABLE, ["id"]))).toBe(
      "CREATE, BEGIN, DELETE*, INSERT BULK*, DELETE*, UPDATE*, INSERT*, lease, COMMIT*",
    );
  });

  test("never finish the bulk message of a source that fails", async () => {
    const { database, of, sockets, received } = await scripted(table);
    function* rows() {
      yield* numbered(50_000);
      throw new Error("broken source");
    }
    await expect(
      database.load({ target: insertInto(TABLE), rowsFor: filling(NAMES, rows()) }, guard),
    ).rejects.toThrow("broken source");
    await vi.waitUntil(() => sockets[0]?.destroyed, 30_000);
    expect([of("bulk"), received.at(-1)?.text.slice(0, 11)]).toEqual([[], "INSERT BULK"]);
  });

  test("skip a row that its column cannot hold, and name its place", async () => {
    const { database, of } = await scripted(table);
    const skipped: string[] = [];
    const rowsFor = filling(NAMES, [
      ["1", "a"],
      [null, "b"],
      ["3", "c".repeat(129)],
      ["4", "d"],
    ]);
    const skipRow = (fault: Error) => void skipped.push(fault.message);
    expect(await database.load({ target: insertInto(TABLE), rowsFor, skipRow }, guard)).toBe(2);
    expect(skipped).toEqual([
      expect.stringMatching(/^row 2: .*515/),
      expect.stringMatching(/^row 3.*too long/),
    ]);
    expect(of("bulk")[0]?.hex).toContain(
      (row(int(1), nvarchar("a")) + row(int(4), nvarchar("d")) + DONE).replaceAll(" ", ""),
    );
  });

  test("call a procedure for each batch of rows", async () => {
    const { database, of } = await scripted(table);
    const target = {
      kind: "procedure",
      procedure: TABLE,
      tableType: TABLE,
      tableParameter: "rows",
      parameters: [],
    } as const;
    expect(await database.load({ target, batchRows: 2, rowsFor: filling(NAMES, numbered(5)) }, guard)).toBe(
      5,
    );
    expect(
      of("call").map(({ text }) =>
        text
          .match(/row \d/g)
          ?.sort()
          .join(),
      ),
    ).toEqual(["row 1,row 2", "row 3,row 4", "row 5"]);
  });

  test("say when a commit's outcome is unknown", async () => {
    const { database } = await scripted(atFirst(({ text }) => text.startsWith("COMMIT"), [hangUp], table));
    await expect(
      database.load({ target: insertInto(TABLE), rowsFor: filling(NAMES, numbered(1)) }, guard),
    ).rejects.toThrow("may have taken effect");
  });
});
