import { expect, it } from "vitest";
import { systemClock } from "../../src/backends/clock.ts";
import { withFaults } from "../support/faults.ts";
import { createMemoryBackend } from "../../src/backends/memory.ts";
import { EVERY_KEY, insert } from "./conformance/subject.ts";

function open(decide) {
  const sound = createMemoryBackend(systemClock);
  return { sound, faulty: withFaults(sound, decide) };
}

it("fails a call without doing it", async () => {
  const { sound, faulty } = open(() => "fail");
  await expect(faulty.rows.commit("p", [insert("a")])).rejects.toThrow("commit failed");
  expect(await sound.rows.get("p", "a")).toBeUndefined();
});

it("loses the reply to a call that was done", async () => {
  const { sound, faulty } = open(() => "loseReply");
  await expect(faulty.rows.commit("p", [insert("a")])).rejects.toThrow("was lost");
  expect(await sound.rows.get("p", "a")).toBeDefined();
});

it("repeats a call, so that an applied commit reports a conflict and a message doubles", async () => {
  const { sound, faulty } = open(() => "repeat");
  expect(await faulty.rows.commit("p", [insert("a")])).toBeUndefined();
  expect(await sound.rows.get("p", "a")).toBeDefined();
  await faulty.messages.send("work", "m");
  expect(await sound.messages.receive("work", 32, 1000)).toHaveLength(2);
});

it("does nothing until the decision comes", async () => {
  let release;
  const { sound, faulty } = open(() => new Promise((resolve) => (release = resolve)));
  const writing = faulty.payloads.write("a", "text");
  await new Promise(setImmediate);
  expect(await sound.payloads.read("a")).toBeUndefined();
  release();
  await writing;
  expect(await sound.payloads.read("a")).toBe("text");
});

it("asks before every kind of call", async () => {
  const asked = [];
  const { rows, messages, payloads } = open(({ method }) => void asked.push(method)).faulty;
  await rows.get("p", "a");
  await rows.scan("p", EVERY_KEY);
  await rows.commit("p", [insert("a")]);
  await messages.send("work", "m");
  await (await messages.receive("work", 1, 1000))[0].complete();
  await payloads.write("a", "text");
  await payloads.read("a");
  expect(asked).toEqual(["get", "scan", "commit", "send", "receive", "complete", "write", "read"]);
});
