// What the functions on one instance share. It opens on first use.
import { fileURLToPath } from "node:url";
import { app } from "@azure/functions";
import type { AzureApp } from "../src/app/azure.ts";
import type { Log } from "../src/app/logging.ts";
import type { AnswerOwnCall } from "../src/app/own-api.ts";

/** The platform allows little time between the terminate hook and the end of the process. */
const LEAVE_GRACE_MS = 2000;

// This file runs from dist/functions/.
export const APP_FOLDER = fileURLToPath(new URL("../..", import.meta.url));

export const log: Log = (level, message) => {
  console[level === "information" ? "info" : level === "warning" ? "warn" : "error"](message);
};

const answerOwnCall: AnswerOwnCall = async (...call) =>
  (await import("../src/api/own-calls.ts")).answerOwnCall(...call);

let opening: Promise<AzureApp> | undefined;

export function instance(): Promise<AzureApp> {
  opening ??= import("../src/app/azure.ts")
    .then(({ openOnAzure }) => openOnAzure(APP_FOLDER, process.env, log, answerOwnCall))
    .catch((error: unknown) => {
      // Storage may only be away for a moment, so the next call tries again.
      opening = undefined;
      throw error;
    });
  return opening;
}

app.hook.appTerminate(async () => {
  const opened = await opening?.catch(() => undefined);
  await opened?.engine.leave(LEAVE_GRACE_MS);
});
