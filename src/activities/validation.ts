import { nameOf } from "../connectors/paths.ts";
import type { Section } from "../connectors/section.ts";
import { readFileDataset, type DatasetView } from "../copy/dataset.ts";
import { checkReaderKeys } from "../copy/keys.ts";
import { preferExactName, selectFiles } from "../copy/select.ts";
import { readSelection, type Selection } from "../copy/selection.ts";
import { findTableStore } from "../copy/tables/registry.ts";
import type { TableDescriber } from "../copy/tables/table.ts";
import type { FileStore } from "../connectors/file-store.ts";
import { asInteger } from "../definitions/fields.ts";
import { DEFAULT_TIMEOUT_MS } from "../pipelines/policy.ts";
import { timedOut } from "../pipelines/results.ts";
import type { ValueObject } from "../values/value.ts";
import { Suspension, type ActivityContext, type ActivityType } from "./activity.ts";
import { childItemsOf } from "./child-items.ts";
import { inspectWith, onlyDatasetOf, propertiesOf } from "./views.ts";

const DEFAULT_SLEEP_SECONDS = 10;

interface Settings {
  /** Files, or a table. */
  subject: Selection | TableDescriber;
  timeoutMs: number;
  sleepMs: number;
  minimumSize: number;
  /** Whether a folder must have something in it, or must not. Undefined takes either. */
  childItems: boolean | undefined;
}

interface Sighting {
  output: ValueObject;
  /** Why the wait goes on. It completes a sentence that starts with the address. */
  lack?: string;
}

function readFiles(properties: Section, view: DatasetView): Selection {
  const dataset = readFileDataset(view);
  checkReaderKeys(properties, dataset, ["dataset", "timeout", "sleep", "minimumSize", "childItems"]);
  return readSelection(dataset, properties, false);
}

function readSettings(properties: Section, view: DatasetView): Settings {
  return {
    subject: findTableStore(view)?.describe?.(view) ?? readFiles(properties, view),
    timeoutMs: properties.timespanMs("timeout") ?? DEFAULT_TIMEOUT_MS,
    sleepMs: Math.max(1, properties.integer("sleep") ?? DEFAULT_SLEEP_SECONDS) * 1000,
    minimumSize: properties.integer("minimumSize") ?? 0,
    childItems: properties.boolean("childItems"),
  };
}

export const validation: ActivityType = {
  type: "Validation",
  summary: "Waits until a file, a folder or a table is there.",
  memoryMb: 1,
  isRepeatable: () => true,
  inspect: inspectWith(readSettings),
  async run(input, context) {
    const dataset = onlyDatasetOf(input, context);
    const settings = readSettings(propertiesOf(input, context), dataset);
    const { timeoutMs, sleepMs } = settings;
    const deadlineMs = asInteger(context.checkpoint) ?? context.now() + timeoutMs;
    const { output, lack, address } = await look(dataset, settings, context);
    if (lack === undefined) return output;
    const nowMs = context.now();
    if (nowMs < deadlineMs) return new Suspension(Math.min(nowMs + sleepMs, deadlineMs), deadlineMs);
    throw timedOut(`After ${timeoutMs / 1000} seconds, ${address} ${lack}.`, output);
  },
};

async function look(
  dataset: DatasetView,
  settings: Settings,
  context: ActivityContext,
): Promise<Sighting & { address: string }> {
  const { subject } = settings;
  if (typeof subject === "function") {
    const exists = (await subject(context)) !== undefined;
    return {
      output: { exists },
      lack: exists ? undefined : "does not exist",
      address: `the table of dataset "${dataset.name}"`,
    };
  }
  const store = await context.connections.fileStore(dataset.service, context);
  return {
    ...(await lookAtFiles(store, subject, settings, context.signal)),
    address: store.address(subject.path),
  };
}

async function lookAtFiles(
  store: FileStore,
  written: Selection,
  settings: Settings,
  signal: AbortSignal,
): Promise<Sighting> {
  const { minimumSize, childItems } = settings;
  const selection = await preferExactName(store, written, signal);
  if (selection.filter) {
    const files = (await selectFiles(store, selection, signal)).files.filter(
      ({ size }) => size >= minimumSize,
    );
    const output = { exists: files.length > 0, childItems: childItemsOf({ files, folders: [] }) };
    if (output.exists === (childItems ?? true)) return { output };
    return { output, lack: output.exists ? "still has a matching file" : "has no matching file" };
  }

  const entry = await store.stat(selection.path, signal);
  if (!entry) return { output: { exists: false }, lack: "does not exist" };
  const output = { exists: true, itemName: nameOf(entry.path) };
  if (entry.kind === "file") {
    const lack = entry.size < minimumSize ? `has only ${entry.size} of ${minimumSize} bytes` : undefined;
    return { output: { ...output, size: entry.size }, lack };
  }
  if (childItems === undefined) return { output };
  const children = childItemsOf(await selectFiles(store, selection, signal));
  const isMet = childItems ? children.length > 0 : children.length === 0;
  const lack = childItems ? "is empty" : "is not empty";
  return { output: { ...output, childItems: children }, lack: isMet ? undefined : lack };
}
