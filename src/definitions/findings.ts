import type { Place, Problem } from "./problems.ts";

export interface Finding extends Problem {
  /** The feature that Millrace lacks, such as `store:AzureSQL`. It makes the pipeline not runnable. */
  missing?: string;
}

export function mistake(place: Place, code: string, message: string, fix: string): Finding {
  return { severity: "error", code, file: place.file, path: place.path, message, fix };
}

export function caution(place: Place, code: string, message: string, fix: string): Finding {
  return { ...mistake(place, code, message, fix), severity: "warning" };
}

/** `feature` is `activity:`, `store:`, `format:`, `setting:` or `trigger:`, then ADF's name for it. */
export function unsupported(place: Place, feature: string, message: string, fix: string): Finding {
  return { ...caution(place, "Unsupported", message, fix), missing: feature };
}
