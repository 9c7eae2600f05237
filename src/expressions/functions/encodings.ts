import { unwrapContent, wrapContent, type Content } from "../../values/content.ts";
import { quote, toText } from "../../values/text.ts";
import { checkResultLength } from "../limits.ts";
import type { Arguments } from "./arguments.ts";
import { defineFunction } from "./function.ts";

const BINARY = "application/octet-stream";
const PLAIN_TEXT = "text/plain;charset=utf-8";
const HI_IN_BINARY = { "$content-type": BINARY, $content: "aGk=" };

function contentOf(args: Arguments): Content {
  const value = args.value(0);
  return unwrapContent(value) ?? { contentType: PLAIN_TEXT, bytes: Buffer.from(toText(value)) };
}

function encodeBase64(bytes: Buffer): string {
  checkResultLength((bytes.length * 4) / 3);
  return bytes.toString("base64");
}

/** Node would skip what is not base64, and so hide a mistake. */
function decodeBase64(args: Arguments, text = args.string(0)): Buffer {
  const packed = text.replace(/\s+/g, "");
  if (/^[A-Za-z\d+/]*={0,2}$/.test(packed) && packed.length % 4 !== 1) return Buffer.from(packed, "base64");
  throw args.mismatch(0, "valid base64", quote(args.string(0)));
}

/** Like .NET, escapes all but letters, digits and `-._~`. */
function encodePercents(text: string): string {
  let length = text.length;
  return text.replace(/[^\w.~-]+/g, (run) => {
    checkResultLength((length += Buffer.byteLength(run) * 3 - run.length));
    return Buffer.from(run).toString("hex").toUpperCase().replace(/../g, "%$&");
  });
}

/** Like .NET, leaves a `%` that starts no escape. */
function decodePercents(text: string): Buffer {
  const oneCharacterPerByte = Buffer.from(text)
    .toString("latin1")
    .replace(/%([\da-f]{2})/gi, (_, hex: string) => String.fromCharCode(parseInt(hex, 16)));
  return Buffer.from(oneCharacterPerByte, "latin1");
}

function decodeDataUri(args: Arguments): Content {
  const uri = args.string(0);
  const [, contentType, isBase64, data] = /^data:([^,]*?)(;base64)?,(.*)$/is.exec(uri) ?? [];
  if (data === undefined) throw args.mismatch(0, "a data URI", quote(uri));
  const bytes = isBase64 ? decodeBase64(args, data) : decodePercents(data);
  return { contentType: contentType || PLAIN_TEXT, bytes };
}

export const ENCODING_FUNCTIONS = [
  defineFunction({
    name: "base64",
    parameters: ["value"],
    summary: "Text or binary content in base64.",
    examples: [
      ["base64('é')", "w6k="],
      ["base64(base64ToBinary('/w=='))", "/w=="],
    ],
    run: (args) => encodeBase64(contentOf(args).bytes),
  }),
  defineFunction({
    name: "base64ToString",
    aliases: ["decodeBase64"],
    parameters: ["base64"],
    summary: "The text that base64 stands for.",
    examples: [["base64ToString('w6k=')", "é"]],
    run: (args) => decodeBase64(args).toString(),
  }),
  defineFunction({
    name: "base64ToBinary",
    parameters: ["base64"],
    summary: "The bytes that base64 stands for.",
    examples: [["base64ToBinary('aGk=')", HI_IN_BINARY]],
    run: (args) => wrapContent(BINARY, decodeBase64(args)),
  }),
  defineFunction({
    name: "binary",
    parameters: ["value"],
    summary: "The bytes of a text.",
    examples: [["binary('hi')", HI_IN_BINARY]],
    run: (args) => wrapContent(BINARY, contentOf(args).bytes),
  }),
  defineFunction({
    name: "uriComponent",
    aliases: ["encodeUriComponent"],
    parameters: ["value"],
    summary: "Escapes a text for use in a URL.",
    examples: [["uriComponent('é (a)/~')", "%C3%A9%20%28a%29%2F~"]],
    run: (args) => encodePercents(toText(args.value(0))),
  }),
  defineFunction({
    name: "uriComponentToString",
    aliases: ["decodeUriComponent"],
    parameters: ["text"],
    summary: "Undoes the escapes of a URL.",
    examples: [["uriComponentToString('%c3%a9 é 5%')", "é é 5%"]],
    run: (args) => decodePercents(args.string(0)).toString(),
  }),
  defineFunction({
    name: "uriComponentToBinary",
    parameters: ["text"],
    summary: "The bytes that an escaped text stands for.",
    examples: [["uriComponentToBinary('h%69')", HI_IN_BINARY]],
    run: (args) => wrapContent(BINARY, decodePercents(args.string(0))),
  }),
  defineFunction({
    name: "dataUri",
    parameters: ["value"],
    summary: "Text or binary content as a data URI.",
    examples: [["dataUri('hi')", "data:text/plain;charset=utf-8;base64,aGk="]],
    run(args) {
      const { contentType, bytes } = contentOf(args);
      return `data:${contentType};base64,${encodeBase64(bytes)}`;
    },
  }),
  defineFunction({
    name: "dataUriToString",
    parameters: ["uri"],
    summary: "The text in a data URI.",
    examples: [["dataUriToString('data:,a%20b')", "a b"]],
    run: (args) => decodeDataUri(args).bytes.toString(),
  }),
  defineFunction({
    name: "dataUriToBinary",
    aliases: ["decodeDataUri"],
    parameters: ["uri"],
    summary: "The bytes in a data URI.",
    examples: [["dataUriToBinary('data:application/octet-stream;base64,aGk=')", HI_IN_BINARY]],
    run(args) {
      const { contentType, bytes } = decodeDataUri(args);
      return wrapContent(contentType, bytes);
    },
  }),
];
