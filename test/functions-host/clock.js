// Loaded before an app, to move or hasten its clock. The settings are in this module's URL: see `clockSetting`.
const given = new URL(import.meta.url).searchParams;
const [sinceMs, aheadMs, speed] = ["sinceMs", "aheadMs", "speed"].map((name) => Number(given.get(name)));

const { now } = Date;
Date.now = () => Math.floor(sinceMs + aheadMs + (now() - sinceMs) * speed);

if (speed !== 1) {
  const monotonic = performance.now.bind(performance);
  performance.now = () => monotonic() * speed;
  const { setTimeout } = globalThis;
  globalThis.setTimeout = (callback, delayMs = 0, ...args) => setTimeout(callback, delayMs / speed, ...args);
}

if (given.get("hastensCalls") === "true") {
  const timeout = AbortSignal.timeout.bind(AbortSignal);
  AbortSignal.timeout = (limitMs) => timeout(Math.ceil(limitMs / speed));
}
