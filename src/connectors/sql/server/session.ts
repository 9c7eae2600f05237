// One connection, which takes one request at a time.
import type { Connection } from "tedious";
import { valueAt } from "../../../rows/batch.ts";
import { messageOf, UserError } from "../../../values/errors.ts";
import { MAX_TIMEOUT_MS, type SqlParameter } from "../database.ts";
import { SQL_ERROR } from "../errors.ts";
import { addressOf, ConnectionFault, MAX_SHOWN_ERRORS, ServerError, type ServerMessage } from "./errors.ts";
import type { ServerSettings } from "./settings.ts";
import { Message } from "./tds/driver.ts";
import { Reply, type ReplyEvent } from "./tds/reply.ts";
import { headersFor, PacketType, textRequest, type Request } from "./tds/requests.ts";

/** How long the server has to acknowledge a cancel. Closing the connection then stops it too. */
const CANCEL_WAIT_MS = 5000;
const DONE_BYTES = 13;
const DONE = 0xfd;
const DONE_ATTENTION = 0x20;

export class Session {
  /** Whether the server is Synapse SQL. */
  isWarehouse = false;
  readonly #settings: ServerSettings;
  readonly #connection: Connection;
  #phase: "idle" | "sending" | "reading" = "idle";
  /** Once there is one, nothing more is sent or read. */
  #fault: { reason: unknown } | undefined;
  #interrupt: ((reason: unknown) => void) | undefined;
  #closing: Promise<void> | undefined;
  #stopWatching: (() => void) | undefined;
  #timeoutMs = Infinity;
  #waitedMs = 0;
  #message: AsyncIterator<Buffer, undefined> | undefined;
  #reading: Promise<Buffer | undefined> | undefined;

  constructor(connection: Connection, settings: ServerSettings) {
    this.#connection = connection;
    this.#settings = settings;
    // The server's last words may still be on their way through the streams.
    const lose = (): void => void setImmediate(() => this.#fail(this.#lost("it was closed", true)));
    connection.on("error", lose).on("end", lose);
  }

  get hasTransaction(): boolean {
    return this.#connection.transactionDescriptors.length > 1;
  }

  get isReusable(): boolean {
    return !this.#fault && this.#phase === "idle" && !this.hasTransaction;
  }

  set keepsProcessAlive(keeps: boolean) {
    this.#connection.socket?.[keeps ? "ref" : "unref"]();
  }

  /** For the requests that follow. The time-out counts time spent waiting for the server since rows last moved. */
  watch(signal?: AbortSignal, timeoutMs = Infinity): void {
    this.#stopWatching?.();
    const abort = (): void => this.#fail(signal?.reason);
    signal?.addEventListener("abort", abort);
    this.#stopWatching = () => signal?.removeEventListener("abort", abort);
    this.#timeoutMs = timeoutMs;
    if (signal?.aborted) abort();
  }

  /** After an error the server may go on with its batch. That is waited for, and gives no more events. */
  async *send(request: Request): AsyncGenerator<ReplyEvent> {
    await this.#write(request);
    const errors: ServerMessage[] = [];
    let hasFailed = false;
    try {
      const nextChunk = async (): Promise<Buffer | undefined> => {
        const chunk = this.#phase === "reading" ? await this.#wait(this.#read()) : undefined;
        if (!chunk) this.#phase = "idle";
        return chunk;
      };
      for await (const event of new Reply(this.#connection, nextChunk, addressOf(this.#settings)).events()) {
        if (event.kind === "error") {
          hasFailed = true;
          if (event.number !== 0 && errors.length < MAX_SHOWN_ERRORS) errors.push(event);
        } else if (!hasFailed) {
          if (event.kind === "rows") this.#waitedMs = 0;
          yield event;
        }
        if (this.#fault) throw this.#fault.reason;
      }
    } catch (error) {
      const isKnown = error instanceof UserError || this.#fault !== undefined;
      if (errors.length === 0 || !(error instanceof ConnectionFault)) {
        throw isKnown ? error : this.#lost(messageOf(error), false);
      }
    }
    if (!hasFailed) return;
    if (errors.length === 0)
      errors.push({ number: 0, text: "The statement failed, and the server gave no reason." });
    throw new ServerError(SQL_ERROR, "", errors, this.#settings);
  }

  /** Leaves any rows unused. */
  async execute(request: Request | string): Promise<void> {
    const events = this.send(typeof request === "string" ? textRequest(request) : request);
    while (!(await events.next()).done);
  }

  async *rowsOf(text: string, parameters?: readonly SqlParameter[]): AsyncGenerator<(string | null)[]> {
    for await (const event of this.send(textRequest(text, parameters))) {
      if (event.kind !== "rows") continue;
      const { batch } = event;
      for (let row = 0; row < batch.rowCount; row++)
        yield batch.columns.map((column) => valueAt(batch, row, column));
    }
  }

  /** Cancels whatever is running. The server rolls back an open transaction. */
  close(): Promise<void> {
    this.#stopWatching?.();
    return (this.#closing ??= this.#cancel().finally(() => this.#connection.close()));
  }

  #lost(cause: string, mayPass: boolean): ConnectionFault {
    return new ConnectionFault(`The connection to ${addressOf(this.#settings)} was lost: ${cause}.`, mayPass);
  }

  #fail(reason: unknown): void {
    this.#fault ??= { reason };
    this.#interrupt?.(this.#fault.reason);
    void this.close();
  }

  async #wait<T>(forServer: Promise<T>): Promise<T> {
    const [startedAtMs, leftMs] = [performance.now(), this.#timeoutMs - this.#waitedMs];
    const timeOut = (): void =>
      this.#fail(
        new UserError(
          "SqlTimeout",
          `The command timed out after ${this.#timeoutMs / 1000} seconds on ${addressOf(this.#settings)}, and was cancelled.`,
        ),
      );
    const timer = leftMs <= MAX_TIMEOUT_MS ? setTimeout(timeOut, Math.max(leftMs, 0)) : undefined;
    try {
      return await new Promise<T>((resolve, reject) => {
        this.#interrupt = reject;
        forServer.then(resolve, reject);
        if (this.#fault) this.#fail(this.#fault.reason);
      });
    } finally {
      clearTimeout(timer);
      this.#waitedMs += performance.now() - startedAtMs;
    }
  }

  async #write(request: Request): Promise<void> {
    if (this.#fault) throw this.#fault.reason;
    const body = request.body(this.#connection.databaseCollation);
    const message = new Message({ type: request.type, resetConnection: request.resets });
    this.#phase = "sending";
    this.#connection.messageIo.outgoingMessageStream.write(message);
    if (request.type !== PacketType.bulk)
      message.write(headersFor(this.#connection.currentTransactionDescriptor()));
    for await (const chunk of body) {
      this.#waitedMs = 0;
      await this.#wait(
        new Promise((resolve) => (message.write(chunk) ? resolve(true) : message.once("drain", resolve))),
      );
    }
    message.end();
    this.#phase = "reading";
  }

  /** Undefined at the end of each message. A cancel takes over a read that is under way. */
  #read(): Promise<Buffer | undefined> {
    const read = async (): Promise<Buffer | undefined> => {
      this.#message ??= (await this.#connection.messageIo.readMessage())[Symbol.asyncIterator]();
      const { value } = await this.#message.next();
      if (!value) this.#message = undefined;
      return value;
    };
    return (this.#reading ??= read()
      .catch((error: unknown) => Promise.reject(this.#lost(messageOf(error), true)))
      .finally(() => (this.#reading = undefined)));
  }

  /** A request that is only partly sent has not begun, so closing is enough for it. */
  async #cancel(): Promise<void> {
    if (this.#phase !== "reading" || this.#connection.closed) return;
    this.#connection.messageIo.sendMessage(PacketType.attention);
    let timer: NodeJS.Timeout | undefined;
    await new Promise((resolve) => {
      timer = setTimeout(resolve, CANCEL_WAIT_MS);
      this.#connection.once("end", () => resolve(false));
      this.#acknowledgement().then(resolve, resolve);
    });
    clearTimeout(timer);
  }

  /** It is the last token of a message, and all before it is dropped. */
  async #acknowledgement(): Promise<void> {
    let tail: Buffer = Buffer.alloc(0);
    for (;;) {
      const chunk = await this.#read();
      if (chunk) tail = Buffer.concat([tail, chunk.subarray(-DONE_BYTES)]).subarray(-DONE_BYTES);
      else if (tail[0] === DONE && tail.readUInt8(1) & DONE_ATTENTION) return;
    }
  }
}
