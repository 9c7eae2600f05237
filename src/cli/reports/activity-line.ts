import type { Progress } from "../../copy/attempt.ts";
import type { ActivityRunRecord } from "../../engine/queries/records.ts";
import { dig } from "../../values/value.ts";
import { styled, type Text } from "../text.ts";
import { counted, durationText, grouped, sizeText, statusText } from "./wording.ts";

/** By their keys in ADF's outputs. */
const FIGURES: Record<string, (count: number) => string> = {
  rowsCopied: (count) => counted(count, "row"),
  count: (count) => counted(count, "row"),
  filesWritten: (count) => `${counted(count, "file")} written`,
  dataWritten: sizeText,
  filesSkipped: (count) => `${counted(count, "file")} skipped`,
  filesDeleted: (count) => `${counted(count, "file")} deleted`,
  ItemsCount: (count) => counted(count, "item"),
  FilteredItemsCount: (count) => `${grouped(count)} kept`,
};

export function activityLine(record: ActivityRunRecord, name = record.activityName): Text[] {
  const { status, activityType, durationInMs, retryAttempt } = record;
  const attempt = retryAttempt === null ? [] : [`retry ${retryAttempt}`];
  const details = [activityType, ...attempt, durationText(durationInMs), ...figuresOf(record)];
  return [statusText(status), ` ${name}  `, styled("dim", details.filter(Boolean).join(", "))];
}

/** Counts only: values themselves may be private. */
export function figuresOf({
  activityType,
  status,
  input,
  output,
  recoveryStatus,
}: ActivityRunRecord): string[] {
  if (recoveryStatus === "Reused" && status !== "InProgress") return ["kept from the earlier run"];
  // Until it ends, its output is its progress.
  if (status === "InProgress" && activityType.toLowerCase() !== "foreach") return [];
  const type = activityType.toLowerCase();
  if (type === "lookup" && status === "Succeeded") {
    if (dig(output, "firstRow") !== undefined) return ["1 row"];
    if (dig(input, "firstRowOnly") === true && dig(output, "SecureOutput") === undefined) return ["0 rows"];
  }
  const figures = Object.entries(FIGURES).flatMap(([key, describe]) => {
    const count = dig(type === "foreach" ? input : output, key);
    return typeof count === "number" ? describe(count) : [];
  });
  const [exists, children] = [dig(output, "exists"), dig(output, "childItems")];
  if (typeof exists === "boolean") figures.push(exists ? "exists" : "does not exist");
  if (Array.isArray(children)) figures.push(counted(children.length, "item"));
  return figures;
}

export function progressText({
  rowsCopied,
  filesWritten,
  dataRead,
  dataToRead,
  throughput,
}: Progress): string {
  const figures = [
    rowsCopied !== undefined && counted(rowsCopied, "row"),
    filesWritten && counted(filesWritten, "file"),
    dataToRead ? `${sizeText(dataRead)} of ${sizeText(dataToRead)}` : sizeText(dataRead),
    `${sizeText(Math.round(throughput * 1024))}/s`,
  ];
  return figures.filter(Boolean).join(", ");
}
