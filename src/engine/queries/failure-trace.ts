// A failure's message names each activity that it has come up through.
const PASSED_ON = /^(?:Operation on target (.+?) failed|The inner activity "(.+?)" failed): /s;

export interface Trace {
  /** Names of activities, outermost first. Empty if the failure is the reporter's own. */
  path: string[];
  message: string;
}

export function traceOf(message: string): Trace {
  const path: string[] = [];
  for (let found = PASSED_ON.exec(message); found; found = PASSED_ON.exec(message)) {
    path.push(found[1] ?? found[2] ?? "");
    message = message.slice(found[0].length);
  }
  return { path, message };
}
