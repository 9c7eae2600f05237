// The messages that we send (2.2.6).
import { BadValue } from "../../../../rows/conversion/conversion.ts";
import { conversionError } from "../../../../rows/conversion/convert.ts";
import { required, UserError } from "../../../../values/errors.ts";
import type { SqlName, SqlParameter } from "../../database.ts";
import { quoteName } from "../../names.ts";
import { declarationFor, formatSqlType, parseSqlType } from "../../types.ts";
import { ByteWriter } from "./bytes.ts";
import type { Collation } from "./driver.ts";
import type { WireColumn } from "./reply.ts";
import { isWritable, writeTypeInfo, type WireType } from "./wire-types.ts";
import { valueWriter } from "./write-values.ts";

export const PacketType = { batch: 0x01, call: 0x03, attention: 0x06, bulk: 0x07 } as const;
export const RowToken = { bulk: 0xd1, tableParameter: 0x01 } as const;

export interface Request {
  type: (typeof PacketType)[keyof typeof PacketType];
  /** All but the headers. Text is marked with the database's collation. */
  body(collation: Collation | undefined): Iterable<Buffer> | AsyncIterable<Buffer>;
  /** Whether the session is first made as new. */
  resets?: boolean;
}

const SP_EXECUTESQL = 10;
const MAX_NAME_LENGTH = 128;
const MAX_SHORT_TEXT = 4000;
const MAX_PRECISION = 38;
const PARAMETER_NAME = /^[\p{L}\p{M}\p{N}_@#$]{1,127}$/u;
const Flag = { nullable: 0x01, writable: 0x04, takesDefault: 0x200 } as const;

/** ALL_HEADERS, with the one that names the open transaction (2.2.5.3). */
export function headersFor(transaction: Buffer): Buffer {
  return new ByteWriter()
    .unsigned(22, 4)
    .unsigned(18, 4)
    .unsigned(2, 2)
    .bytes(transaction)
    .unsigned(1, 4)
    .take();
}

export function batchRequest(text: string): Request {
  return { type: PacketType.batch, body: () => [Buffer.from(text, "utf16le")] };
}

/** A name goes into a declaration, where it cannot be quoted. */
function variableFor(name: string): string {
  if (PARAMETER_NAME.test(name)) return `@${name}`;
  throw new UserError(
    "InvalidSqlName",
    `"${name.slice(0, MAX_NAME_LENGTH)}" is not the name of a SQL parameter. Use letters, digits and _.`,
  );
}

function declaredType({ type, value }: SqlParameter): WireType {
  const declared = required(parseSqlType(declarationFor(type)), "a parameter's type");
  if (type.name !== "Decimal" || type.scale !== undefined || value === null) return declared;
  // With no scale of its own, the point moves as far as the value needs.
  const [whole = "", fraction = ""] = value.replace(/^-?0*/, "").split(".");
  const scale = Math.min(Math.max(declared.scale ?? 0, fraction.length), MAX_PRECISION - whole.length);
  return { ...declared, scale: Math.max(scale, 0) };
}

/** Text travels as Unicode. It is `max` only where it has to be, since fewer types can be made from that. */
function sentType(parameter: SqlParameter): WireType {
  const declared = declaredType(parameter);
  if (isWritable(declared) && !declared.base.endsWith("char")) return declared;
  const isShort = !parameter.isOutput && (parameter.value?.length ?? 0) <= MAX_SHORT_TEXT;
  return { base: "nvarchar", length: isShort ? MAX_SHORT_TEXT : Infinity };
}

function writeParameter(out: ByteWriter, parameter: SqlParameter, collation: Collation | undefined): void {
  const { name, value, isOutput } = parameter;
  const type = { ...sentType(parameter), collation };
  writeTypeInfo(out.unsigned(isOutput ? 1 : 0, 1), type);
  try {
    valueWriter(type)(value, out);
  } catch (error) {
    throw error instanceof BadValue
      ? conversionError(() => `The parameter "${name}"`, value ?? "", error)
      : error;
  }
}

function writeNamed(
  out: ByteWriter,
  parameters: readonly SqlParameter[],
  collation: Collation | undefined,
): ByteWriter {
  for (const parameter of parameters)
    writeParameter(out.name(variableFor(parameter.name)), parameter, collation);
  return out;
}

export function textRequest(text: string, parameters: readonly SqlParameter[] = []): Request {
  if (parameters.length === 0) return batchRequest(text);
  const declarations = parameters.map(
    (one) => `${variableFor(one.name)} ${formatSqlType(declaredType(one))}${one.isOutput ? " OUTPUT" : ""}`,
  );
  return {
    type: PacketType.call,
    body(collation) {
      const out = new ByteWriter().unsigned(0xffff, 2).unsigned(SP_EXECUTESQL, 2).unsigned(0, 2);
      for (const value of [text, declarations.join(", ")]) {
        writeParameter(out.name(""), { name: "", type: { name: "String" }, value }, collation);
      }
      return [writeNamed(out, parameters, collation).take()];
    },
  };
}

function startCall(procedure: SqlName): ByteWriter {
  return new ByteWriter().name(quoteName(procedure), 2).unsigned(0, 2);
}

export function procedureRequest(procedure: SqlName, parameters: readonly SqlParameter[]): Request {
  return {
    type: PacketType.call,
    body: (collation) => [writeNamed(startCall(procedure), parameters, collation).take()],
  };
}

interface TableArgument {
  name: string;
  type: SqlName;
  /** All of the type's. The rows hold values only for those that are filled. */
  columns: readonly (WireColumn & { isFilled: boolean })[];
  rows: AsyncIterable<Buffer>;
}

/** With a table-valued parameter (2.2.5.5.5). */
export function tableCallRequest(
  procedure: SqlName,
  table: TableArgument,
  parameters: readonly SqlParameter[],
): Request {
  return {
    type: PacketType.call,
    async *body(collation) {
      const out = startCall(procedure).name(variableFor(table.name)).unsigned(0, 1);
      out
        .unsigned(0xf3, 1)
        .name("")
        .name(table.type.schema ?? "")
        .name(table.type.name)
        .unsigned(table.columns.length, 2);
      for (const { type, isFilled } of table.columns) {
        writeTypeInfo(
          out.unsigned(0, 4).unsigned(Flag.nullable | (isFilled ? 0 : Flag.takesDefault), 2),
          type,
        );
        out.name("");
      }
      yield out.unsigned(0, 1).take();
      yield* table.rows;
      yield writeNamed(out.unsigned(0, 1), parameters, collation).take();
    },
  };
}

/** Follows INSERT BULK (2.2.6.1). The server wants each column exactly as its table has it. */
export function bulkRequest(columns: readonly WireColumn[], rows: AsyncIterable<Buffer>): Request {
  return {
    type: PacketType.bulk,
    async *body() {
      const out = new ByteWriter().unsigned(0x81, 1).unsigned(columns.length, 2);
      for (const { name, type, isNullable } of columns) {
        writeTypeInfo(out.unsigned(0, 4).unsigned(Flag.writable | (isNullable ? Flag.nullable : 0), 2), type);
        out.name(name);
      }
      yield out.take();
      yield* rows;
      yield out.unsigned(0xfd, 1).unsigned(0, 4).long(0n).take();
    },
  };
}
