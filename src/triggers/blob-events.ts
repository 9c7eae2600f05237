import { asInteger, asKeyword, asText } from "../definitions/fields.ts";
import type { BlobEventsTrigger } from "../definitions/trigger-model.ts";
import { BLOB_CREATED, BLOB_DELETED, storageAccountOf } from "../definitions/triggers/read-blob-events.ts";
import { UserError } from "../values/errors.ts";
import { parseInstantMs } from "../values/timestamp.ts";
import { dig, isObject, type Value, type ValueObject } from "../values/value.ts";
import { type Filter, firstMismatch, type Mismatch } from "./mismatch.ts";

export interface BlobAddress {
  /** In lower case. */
  account: string;
  container: string;
  name: string;
}

export interface BlobEvent extends BlobAddress {
  kind: "created" | "deleted";
  /** The unquoted ETag, or for a delete the sequencer. Repeats of one event share it. */
  version: string;
  /** Tells a local file that was moved out and back from its earlier stay. */
  changeStamp?: string;
  size?: number;
  url: string;
  occurredAtMs: number;
}

/** ADLS Gen2 and SFTP announce an empty file first, and raise a second event when it is committed. */
const UNCOMMITTED_APIS = ["CreateFile", "SftpCreate"];

const SUBJECT = /^\/blobServices\/default\/containers\/([^/]+)\/blobs\/(.+)$/is;

/** Reads an event in the Event Grid or the CloudEvents schema. Undefined for one that must start nothing. */
export function readBlobEvent(event: Value): BlobEvent | undefined {
  if (!isObject(event)) malformed("it is not a JSON object");
  const text = (...path: string[]): string | undefined => asText(dig(event, ...path));

  const writtenType = text("eventType") ?? text("type") ?? malformed('it has no "eventType" or "type"');
  const type = asKeyword(writtenType, [BLOB_CREATED, BLOB_DELETED]);
  if (type === undefined || asKeyword(text("data", "api"), UNCOMMITTED_APIS)) return undefined;

  // The name is in the subject as it is. In the URL it may or may not be escaped.
  const [, container, name] = SUBJECT.exec(text("subject") ?? "") ?? [];
  if (container === undefined || name === undefined) {
    malformed('its "subject" is not /blobServices/default/containers/<container>/blobs/<name>');
  }
  const url = text("data", "url");
  const account =
    storageAccountOf(text("topic") ?? text("source") ?? "") ??
    /^https?:\/\/(\w+)\.(?:\w+\.)?(?:blob|dfs)\./i.exec(url ?? "")?.[1]?.toLowerCase() ??
    malformed('no storage account is named by its "topic", "source" or "data.url"');
  const version =
    type === BLOB_CREATED
      ? (asText(text("data", "eTag")?.replaceAll('"', "")) ?? malformed('it has no "data.eTag"'))
      : (text("data", "sequencer") ?? text("id") ?? malformed('it has no "data.sequencer"'));
  const occurredAtMs =
    parseInstantMs(text("eventTime") ?? text("time") ?? "") ??
    malformed('its "eventTime" or "time" is not a timestamp');

  const address = { account, container, name };
  return {
    kind: type === BLOB_CREATED ? "created" : "deleted",
    ...address,
    version,
    size: asInteger(dig(event, "data", "contentLength")),
    url: url ?? blobUrl(address),
    occurredAtMs,
  };
}

function malformed(reason: string): never {
  throw new UserError("MalformedEvent", `The storage event cannot be read: ${reason}.`);
}

/** The URL that the blob has, or would have, on Azure. */
export function blobUrl({ account, container, name }: BlobAddress): string {
  return `https://${account}.blob.core.windows.net/${container}/${name}`;
}

type Change = BlobAddress & Pick<BlobEvent, "kind" | "size">;

const pathOf = ({ container, name }: BlobAddress): string => `/${container}/blobs/${name}`.toLowerCase();
const beginning = ({ blobPathBeginsWith }: BlobEventsTrigger): string =>
  `The path does not begin with "${blobPathBeginsWith}".`;

const ADDRESS_FILTERS: Filter<BlobEventsTrigger, BlobAddress>[] = [
  {
    passes: ({ account }, blob) => account === undefined || account === blob.account,
    reason: ({ account }) => `It watches the storage account "${account}".`,
  },
  // The container alone, so that a blob in the right one counts as the closer miss.
  {
    passes: ({ blobPathBeginsWith = "" }, blob) =>
      pathOf(blob).startsWith(blobPathBeginsWith.slice(0, blob.container.length + 2).toLowerCase()),
    reason: (trigger) => `It watches another container. ${beginning(trigger)}`,
  },
  {
    passes: ({ blobPathBeginsWith = "" }, blob) => pathOf(blob).startsWith(blobPathBeginsWith.toLowerCase()),
    reason: beginning,
  },
  {
    passes: ({ blobPathEndsWith = "" }, blob) => pathOf(blob).endsWith(blobPathEndsWith.toLowerCase()),
    reason: ({ blobPathEndsWith }) => `The path does not end with "${blobPathEndsWith}".`,
  },
];

const FILTERS: Filter<BlobEventsTrigger, Change>[] = [
  ...ADDRESS_FILTERS,
  {
    passes: ({ events }, { kind }) => events.includes(kind),
    reason: ({ events }) => `It fires only when a blob is ${events.join(" or ")}.`,
  },
  {
    passes: ({ ignoreEmptyBlobs }, { kind, size }) => !ignoreEmptyBlobs || kind !== "created" || size !== 0,
    reason: () => 'The blob is empty, and "ignoreEmptyBlobs" is on.',
  },
];

export function blobMismatch(trigger: BlobEventsTrigger, change: Change): Mismatch | undefined {
  return firstMismatch(FILTERS, trigger, change);
}

export function matchesBlobEvent(trigger: BlobEventsTrigger, event: BlobEvent): boolean {
  return FILTERS.every((filter) => filter.passes(trigger, event));
}

/** Whether the trigger's account and path filters take in this blob, whatever happens to it. */
export function watchesBlob(trigger: BlobEventsTrigger, blob: BlobAddress): boolean {
  return ADDRESS_FILTERS.every((filter) => filter.passes(trigger, blob));
}

/** What `triggerBody()` and `trigger().outputs.body` give. The folder path begins with the container. */
export function blobEventBody(event: BlobEvent): ValueObject {
  const path = `${event.container}/${event.name}`;
  const slash = path.lastIndexOf("/");
  return { fileName: path.slice(slash + 1), folderPath: path.slice(0, slash), url: event.url };
}
