import { errorCodeOf } from "../../values/errors.ts";

export function isProcessAlive(pid: number): boolean {
  try {
    // Signal 0 sends nothing; it only asks whether the process exists.
    process.kill(pid, 0);
    return true;
  } catch (error) {
    return errorCodeOf(error) !== "ESRCH";
  }
}
