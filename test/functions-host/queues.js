import { setTimeout as sleep } from "node:timers/promises";
import { QueueServiceClient } from "@azure/storage-queue";
import { expandSettings } from "./settings.js";

const HIDE_SECONDS = 600;
/** The real host, too, gives up on a connection that has gone silent. */
const CALL_LIMIT_MS = 30_000;
const MIN_POLL_MS = 100;
const QUEUE_NAME = /^(?=.{3,63}$)[a-z\d]+(-[a-z\d]+)*$/;
const BASE64 = /^([A-Za-z\d+/]{4})*([A-Za-z\d+/]{2}==|[A-Za-z\d+/]{3}=)?$/;

const listings = new Map();

/** Most of an app's queues never come to exist, and one listing costs Azurite far less than a poll of each. */
function namesOfQueues(service, abortSignal) {
  async function list() {
    const names = [];
    try {
      for await (const { name } of service.listQueues({ abortSignal })) names.push(name);
      return names;
    } finally {
      sleep(2 * MIN_POLL_MS).then(() => listings.delete(service.url));
    }
  }
  if (!listings.has(service.url)) listings.set(service.url, list());
  return listings.get(service.url);
}

/** Feeds a queue's messages to a function. Resolves once `signal` has stopped it and its work is done. */
export function listenToQueue(target, settings, signal, log) {
  const name = expandSettings(target.trigger.queueName).toLowerCase();
  if (!QUEUE_NAME.test(name)) throw new Error(`${target.name}: "${name}" is not a valid queue name.`);
  const connection = target.trigger.connection || "AzureWebJobsStorage";
  const connectionString = process.env[`AzureWebJobs${connection}`] ?? process.env[connection];
  if (!connectionString) throw new Error(`${target.name}: the app setting ${connection} is missing.`);

  const service = QueueServiceClient.fromConnectionString(connectionString);
  const queue = service.getQueueClient(name);
  const hasPoisonQueue = !name.endsWith("-poison") && QUEUE_NAME.test(`${name}-poison`);
  const report = (error) => log(`[warning] Queue ${name}: ${error.message}`);

  async function poison(message) {
    if (!hasPoisonQueue) return;
    const poisonQueue = service.getQueueClient(`${name}-poison`);
    await poisonQueue.createIfNotExists();
    await poisonQueue.sendMessage(message.messageText);
    await queue.deleteMessage(message.messageId, message.popReceipt);
  }

  async function hide(message, seconds) {
    const { popReceipt } = await queue.updateMessage(
      message.messageId,
      message.popReceipt,
      undefined,
      seconds,
    );
    message.popReceipt = popReceipt;
  }

  async function handle(message) {
    const isReadable = !settings.isBase64 || BASE64.test(message.messageText);
    if (!isReadable || message.dequeueCount > settings.maxDequeueCount) return poison(message);

    const text = Buffer.from(message.messageText, settings.isBase64 ? "base64" : "utf8").toString();
    const renewal = setInterval(() => hide(message, HIDE_SECONDS).catch(report), (HIDE_SECONDS / 2) * 1000);
    const [{ status }] = await Promise.allSettled([
      target.invoke({ string: text }, metadataOf(message, text)),
    ]);
    clearInterval(renewal);

    if (status === "fulfilled") return queue.deleteMessage(message.messageId, message.popReceipt);
    if (message.dequeueCount >= settings.maxDequeueCount) return poison(message);
    return hide(message, Math.ceil(settings.retryPauseMs / 1000));
  }

  let exists = false;
  async function receive() {
    try {
      const request = { numberOfMessages: settings.batchSize, visibilityTimeout: HIDE_SECONDS };
      const abortSignal = AbortSignal.timeout(CALL_LIMIT_MS);
      exists ||= (await namesOfQueues(service, abortSignal)).includes(name);
      if (!exists) return [];
      return (await queue.receiveMessages({ ...request, abortSignal })).receivedMessageItems;
    } catch (error) {
      if (error.code !== "QueueNotFound") report(error);
      return [];
    }
  }

  return poll(receive, (message) => handle(message).catch(report), settings, signal);
}

async function poll(receive, handle, { newBatchThreshold, maxPollingIntervalMs }, signal) {
  const inFlight = new Set();
  let emptyPolls = 0;
  while (!signal.aborted) {
    const messages = await receive();
    for (const message of messages) {
      const handling = handle(message).finally(() => inFlight.delete(handling));
      inFlight.add(handling);
    }
    if (messages.length > 0) {
      emptyPolls = 0;
      while (inFlight.size > newBatchThreshold) await Promise.race(inFlight);
    } else {
      const pauseMs = Math.min(backOffMs(emptyPolls++), maxPollingIntervalMs);
      await sleep(pauseMs, undefined, { signal }).catch(() => {});
    }
  }
  await Promise.all(inFlight);
}

/** About 0.1, 0.2, 0.3, 0.5, 0.9 s and so on. */
function backOffMs(emptyPolls) {
  const jitter = 0.8 + 0.4 * Math.random();
  return MIN_POLL_MS * (emptyPolls === 0 ? 1 : 1 + jitter * 2 ** (emptyPolls - 1));
}

function metadataOf(message, text) {
  return {
    QueueTrigger: { string: text },
    Id: { string: message.messageId },
    PopReceipt: { string: message.popReceipt },
    DequeueCount: { json: String(message.dequeueCount) },
    InsertionTime: { json: JSON.stringify(message.insertedOn) },
    ExpirationTime: { json: JSON.stringify(message.expiresOn) },
    NextVisibleTime: { json: JSON.stringify(message.nextVisibleOn) },
  };
}
