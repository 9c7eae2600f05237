// Random pipelines. Whatever depends on the order of parallel work is kept out of their data and statuses.
import { activity, declare, pipeline, pipelineReference } from "../support/definitions.ts";
import { work } from "../support/test-engine.ts";
import type { Dice } from "./dice.ts";
import { EXACT, INLINE_SECRET, SECURE_ARGUMENT } from "./work.ts";
import type { Mix } from "./workload.ts";

const CONDITIONS = ["Succeeded", "Succeeded", "Succeeded", "Completed", "Completed", "Failed", "Skipped"];
const CONTAINERS = ["forEach", "until", "if", "switch"];
const KEY = "@{pipeline().parameters.key}";

interface Place {
  depth: number;
  /** Tells the iterations of the loops around it apart. */
  suffix: string;
  isInForEach?: boolean;
}

/** It may call any of `callees`. Runs of a root pipeline with one key never overlap, so it can fail only the first. */
export function randomPipeline(dice: Dice, mix: Mix, name: string, callees: string[], isRoot: boolean) {
  const { between, chance, pick } = dice;
  const sometimes = (feature: keyof Mix, share: number) => mix[feature] && chance(share);
  const variables = {};
  let count = 0;

  function block(place: Place, most: number) {
    const siblings = [];
    for (let left = between(Math.floor(most / 2), most); left > 0; left--) {
      const upstream = siblings.filter((_, position) => chance(position === siblings.length - 1 ? 0.7 : 0.2));
      const after = Object.fromEntries(upstream.map((one) => [one.name, pick(CONDITIONS)]));
      const source = upstream.find((one) => after[one.name] === "Succeeded");
      const own = `A${++count}`;
      const kinds = Object.keys(makers).filter((kind) => mix[kind] && fits(kind, place));
      const make = kinds.length > 0 && chance(0.45) ? makers[pick(kinds)] : scripted;
      const made = make(own, { ...place, label: `${name}(${KEY})/${own}${place.suffix}`, source });
      siblings.push({ ...made, dependsOn: activity(own, "", {}, { after }).dependsOn });
    }
    return siblings;
  }

  function fits(kind: string, { depth, isInForEach }: Place) {
    if (kind === "call") return callees.length > 0 && depth < 2;
    if (isInForEach && (kind === "forEach" || kind === "until" || kind === "setVariable")) return false;
    return depth < 2 || !CONTAINERS.includes(kind);
  }

  const inside = (place: Place, more = {}) => block({ ...place, depth: place.depth + 1, ...more }, 2);

  /** The exact values, by way of the activity before if that passes them on. */
  function exactFrom(source) {
    if (!mix.exactValues) return undefined;
    if (source?.type === "Work") return `@activity('${source.name}').output.exact`;
    if (source?.type === "SetVariable") return `@first(variables('${source.name}'))`;
    return "@pipeline().parameters.exact";
  }

  function valueFrom(source) {
    if (source?.type === "Work") return `@activity('${source.name}').output.value`;
    return source?.type === "SetVariable" ? `@last(variables('${source.name}'))` : "start";
  }

  function scripted(own: string, { label, source }) {
    const script = {
      label,
      value: valueFrom(source),
      exact: exactFrom(source),
      seconds: pick([0, 0, 0, 0, 1, 1, 3, 8, 25]),
    };
    const policy = {};
    if (sometimes("failures", 0.3)) {
      Object.assign(script, { failures: between(1, 2), failsAcrossRuns: isRoot && chance(0.7) });
    }
    if (sometimes("retries", 0.5))
      Object.assign(policy, { retry: between(1, 2), retryIntervalInSeconds: pick([1, 30]) });
    if (sometimes("timeouts", 0.15)) {
      Object.assign(policy, { timeout: "00:00:09" });
      if (mix.isSafe || chance(0.5)) Object.assign(script, { seconds: 100_000 });
    } else if (sometimes("callbacks", 0.2)) Object.assign(script, { kind: "callback" });
    else if (sometimes("moves", 0.25))
      Object.assign(script, { kind: "move", files: pick([2, 3, 3, 3, 1500]) });
    if (!script.kind && sometimes("unrepeatable", 0.5)) Object.assign(script, { repeatable: false });
    if (script.kind !== "callback" && sometimes("jobs", 0.3)) Object.assign(script, { large: true });
    if (sometimes("memory", 0.5)) Object.assign(script, { memoryMb: 700 });
    if (sometimes("largeOutputs", 0.1)) Object.assign(script, { padding: pick([40_000, 401_000]) });
    if (sometimes("secrets", 0.5))
      Object.assign(script, { password: INLINE_SECRET, argument: "@pipeline().parameters.secure" });
    return work(own, script, { policy });
  }

  const makers = {
    forEach: (own, place) =>
      activity(own, "ForEach", {
        items: `@range(0, ${between(0, 4)})`,
        isSequential: chance(0.4),
        batchCount: between(2, 4),
        activities: inside(place, { suffix: `${place.suffix}[@{item()}]`, isInForEach: true }),
      }),
    until(own, place) {
      variables[own] = "Array";
      const passes = `length(variables('${own}'))`;
      const counter = activity(`${own}Pass`, "AppendVariable", { variableName: own, value: 1 });
      const body = inside(place, { suffix: `${place.suffix}<@{${passes}}>` }).map((one) =>
        one.dependsOn.length > 0
          ? one
          : { ...one, dependsOn: activity("", "", {}, { after: counter.name }).dependsOn },
      );
      const expression = `@greaterOrEquals(${passes}, ${between(1, 3)})`;
      return activity(own, "Until", { expression, activities: [counter, ...body] });
    },
    if: (own, place) =>
      activity(own, "IfCondition", {
        expression: `@equals(mod(length('${"x".repeat(between(0, 1))}'), 2), mod(length(pipeline().parameters.key), 2))`,
        ifTrueActivities: inside(place),
        ifFalseActivities: inside(place),
      }),
    switch: (own, place) =>
      activity(own, "Switch", {
        on: "@string(mod(length(pipeline().parameters.key), 3))",
        cases: [{ value: String(between(0, 2)), activities: inside(place) }],
        defaultActivities: inside(place),
      }),
    wait: (own) => activity(own, "Wait", { waitTimeInSeconds: pick([1, 2, 5, 20, 130]) }),
    setVariable(own, { source, label }) {
      variables[own] = "Array";
      const value = [exactFrom(source) ?? null, label];
      return activity(own, "SetVariable", { variableName: own, value });
    },
    call(own, { label, source }) {
      const parameters = { key: label, exact: exactFrom(source) };
      const target = pipelineReference(pick(callees));
      return activity(own, "ExecutePipeline", {
        pipeline: target,
        parameters,
        waitOnCompletion: chance(0.7),
      });
    },
  };

  const activities = block({ depth: 0, suffix: "" }, isRoot ? 6 : 3);
  return pipeline(name, activities, {
    parameters: parametersOf(mix),
    variables: declare(variables),
    runDimensions: { key: KEY },
    concurrency: sometimes("concurrency", 0.6) ? between(1, 2) : undefined,
  });
}

/** Its first step has more rows than fit one commit. */
export function widePipeline(name: string, mix: Mix) {
  const note = activity("Note", "AppendVariable", { variableName: "seen", value: "x" });
  const item = work("Item", { label: `${name}(${KEY})/@{item()}`, repeatable: !mix.unrepeatable });
  const each = activity("Each", "ForEach", {
    items: "@range(0, 36)",
    batchCount: 50,
    activities: [note, item],
  });
  const total = { label: `${name}(${KEY})/Total`, value: "@string(length(variables('seen')))" };
  return pipeline(name, [each, work("Total", total, { after: "Each" })], {
    parameters: parametersOf(mix),
    variables: declare({ seen: "Array" }),
  });
}

function parametersOf({ exactValues, secrets }: Mix) {
  return {
    key: { type: "String" },
    ...(exactValues && { exact: { type: "Object", defaultValue: EXACT } }),
    ...(secrets && { secure: { type: "SecureString", defaultValue: SECURE_ARGUMENT } }),
  };
}
