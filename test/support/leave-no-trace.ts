import { afterAll, vi } from "vitest";

// The next file runs in this process.
afterAll(() => void vi.unstubAllEnvs().unstubAllGlobals().restoreAllMocks().useRealTimers());
