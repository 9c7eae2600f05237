import { isObject, type Value, type ValueObject } from "./value.ts";

export interface Content {
  contentType: string;
  bytes: Buffer;
}

/** Binary data and XML travel through JSON as base64 in this envelope, as they do in ADF. */
export function wrapContent(contentType: string, bytes: Buffer): ValueObject {
  return { "$content-type": contentType, $content: bytes.toString("base64") };
}

/** Undefined for any value that is not an envelope. */
export function unwrapContent(value: Value): Content | undefined {
  if (!isObject(value)) return undefined;
  const { "$content-type": contentType, $content: base64 } = value;
  if (typeof contentType !== "string" || typeof base64 !== "string") return undefined;
  return { contentType, bytes: Buffer.from(base64, "base64") };
}
