// The stubs that a test has set: which activities each stands for, and what it answers next.
import type { StubbedActivity } from "../checks/resources.ts";
import { blockersOf } from "../checks/validate.ts";
import { Catalog } from "../definitions/catalog.ts";
import { asKeyword } from "../definitions/fields.ts";
import type { Activity, Factory, Pipeline } from "../definitions/model.ts";
import { allActivities, referencesOf } from "../definitions/references.ts";
import { requireResource } from "../engine/resources.ts";
import { findControl } from "../pipelines/control/registry.ts";
import { didYouMean } from "../values/nearest-name.ts";
import { checkAnswer } from "./answers.ts";
import { checkKeys, misuse } from "./conversions.ts";
import { absentPipelines, PIPELINE_STUB, withStubbedBody } from "./pipeline-stub.ts";
import type { Answers, Stub, StubCall, StubTarget } from "./stub-types.ts";

type Selector = Exclude<StubTarget, string>;
type Named = Pick<Activity, "name" | "type">;

interface Entry {
  selector: Selector;
  answers: Answers<object>;
  calls: StubCall[];
}

export class Stubs {
  readonly #onDeploy: (stubbed: Factory) => void;
  readonly #factory: Factory;
  readonly #absent: Catalog<Pipeline>;
  /** Newest first. */
  #entries: Entry[] = [];

  constructor(factory: Factory, onDeploy: (stubbed: Factory) => void) {
    this.#onDeploy = onDeploy;
    this.#factory = factory;
    this.#absent = absentPipelines(factory);
  }

  addForActivity(target: StubTarget, answers: Answers<object>): Stub {
    const selector = typeof target === "string" ? { activity: target } : target;
    checkKeys(selector, ["activity", "type", "pipeline"], "a stub's target");
    const pipeline =
      selector.pipeline === undefined ? undefined : pipelineNamed(this.#factory, selector.pipeline);
    const activities = (pipeline ? [pipeline] : [...this.#factory.pipelines]).flatMap(allActivities);
    const [{ type }] = select(
      activities,
      selector,
      pipeline ? `The pipeline "${pipeline.name}"` : "The factory",
    );
    return this.#add({ ...selector, pipeline: pipeline?.name }, answers, type);
  }

  addForPipeline(name: string, answers: Answers<object>): Stub {
    const pipelines = new Catalog([...this.#factory.pipelines, ...this.#absent]);
    const pipeline = pipelineNamed({ ...this.#factory, pipelines }, name).name;
    return this.#add({ pipeline, type: PIPELINE_STUB }, answers, PIPELINE_STUB);
  }

  /** Records the call, and gives what makes its answer. Undefined if no stub has one left. */
  take(call: StubCall, type: string): (() => unknown) | undefined {
    const able = this.#entriesFor(call.pipeline, { name: call.activity, type }).filter(
      ({ answers, calls }) => !Array.isArray(answers) || calls.length < answers.length,
    );
    const entry = able.find(({ selector }) => selector.activity !== undefined) ?? able[0];
    if (!entry) return undefined;
    const { answers, calls } = entry;
    const position = calls.push(call) - 1;
    if (typeof answers === "function") return (): unknown => answers(call);
    return (): unknown => (Array.isArray(answers) ? answers[position] : answers);
  }

  isStubbed(pipeline: string, activity: Named): boolean {
    return this.#entriesFor(pipeline, activity).length > 0;
  }

  #entriesFor(pipeline: string, activity: Named): Entry[] {
    return this.#entries.filter(
      ({ selector }) => (selector.pipeline ?? pipeline) === pipeline && matches(selector, activity),
    );
  }

  #add(selector: Selector, answers: Answers<object>, type: string): Stub {
    if (typeof answers !== "function") for (const answer of [answers].flat()) checkAnswer(answer, type);
    const entry: Entry = { selector, answers, calls: [] };
    this.#set([entry, ...this.#entries]);
    return { calls: entry.calls, remove: () => this.#set(this.#entries.filter((other) => other !== entry)) };
  }

  #set(entries: Entry[]): void {
    this.#entries = entries;
    this.deploy();
  }

  /** Hands over the factory as the stubs now make it. */
  deploy(): void {
    const isStubbed = ({ name }: Pipeline): boolean =>
      this.isStubbed(name, { name: "", type: PIPELINE_STUB });
    const pipelines = [...this.#factory.pipelines, ...[...this.#absent].filter(isStubbed)].map((pipeline) =>
      isStubbed(pipeline)
        ? withStubbedBody(pipeline)
        : { ...pipeline, activities: this.#marked(pipeline.name, pipeline.activities) },
    );
    this.#onDeploy({ ...this.#factory, pipelines: new Catalog(pipelines) });
  }

  #marked(pipeline: string, activities: Activity[]): Activity[] {
    return activities.map((activity): Activity | StubbedActivity => {
      if (this.isStubbed(pipeline, activity)) return { ...activity, isStubbed: true };
      const branches = Object.entries(activity.branches).map(
        ([name, inner]) => [name, this.#marked(pipeline, inner)] as const,
      );
      return { ...activity, branches: Object.fromEntries(branches) };
    });
  }
}

/** Also one that has errors, as long as it could be read. */
export function pipelineNamed(factory: Factory, name: string): Pipeline {
  return (
    factory.pipelines.get(name) ??
    requireResource(factory, "pipeline", name, blockersOf(factory, "pipeline", name))
  );
}

function isAny(wanted: string | undefined, actual: string): boolean {
  return wanted === undefined || asKeyword(actual, [wanted]) !== undefined;
}

function matches(selector: Selector, { name, type }: Named): boolean {
  if (findControl(type) || (type === PIPELINE_STUB && selector.type !== PIPELINE_STUB)) return false;
  return isAny(selector.activity, name) && isAny(selector.type, type);
}

function select(activities: Activity[], selector: Selector, owner: string): [Activity, ...Activity[]] {
  const { activity, type } = selector;
  if (activity === undefined && type === undefined)
    throw misuse("A stub needs an activity or a type. For a whole pipeline, use stubPipeline.");
  const [first, ...rest] = activities.filter((one) => matches(selector, one));
  if (first) return [first, ...rest];

  const named = activities.filter(({ name }) => isAny(activity, name));
  if (activity !== undefined && named.length === 0) {
    const hint = didYouMean(
      activity,
      activities.map(({ name }) => name),
    );
    throw misuse(`${owner} has no activity named "${activity}".${hint}`);
  }
  const control = named.find((one) => isAny(type, one.type));
  if (control) {
    const child = referencesOf(control).find(({ kind }) => kind === "pipeline");
    const advice = child
      ? `Use stubPipeline(${JSON.stringify(child.name)}).`
      : "Stub what it reads or holds.";
    throw misuse(
      `"${control.name}" is control flow (${control.type}), which always runs for real. ${advice}`,
    );
  }
  const types = [...new Set(named.map((one) => one.type))];
  const hint = didYouMean(type ?? "", types) || ` There are: ${types.join(", ")}.`;
  throw misuse(
    `${owner} has no ${activity === undefined ? "activity" : `"${activity}"`} of type "${type}".${hint}`,
  );
}
