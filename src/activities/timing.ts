// What ADF's outputs say of where an activity ran, and for how long.
import { RUNTIME_NAME } from "../copy/output.ts";
import type { ValueObject } from "../values/value.ts";

export function runtimeOutput(elapsedMs: number): ValueObject {
  return { effectiveIntegrationRuntime: RUNTIME_NAME, executionDuration: Math.round(elapsedMs / 1000) };
}

export function timingOutput(elapsedMs: number): ValueObject {
  return { ...runtimeOutput(elapsedMs), durationInQueue: { integrationRuntimeQueue: 0 } };
}
