import { DAY_MS } from "../../values/timestamp.ts";
import type { Runtime } from "../runtime.ts";

const DEFAULT_RETENTION_DAYS = 45;

export function retentionMs(runtime: Runtime): number {
  return (runtime.deployment().factory.settings.retentionDays ?? DEFAULT_RETENTION_DAYS) * DAY_MS;
}
