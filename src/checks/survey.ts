import type { Finding } from "../definitions/findings.ts";
import type { Factory, Pipeline, ResourceKind } from "../definitions/model.ts";
import { findUnreadable } from "./links.ts";
import { outlineOf, type Outline } from "./outline.ts";
import { checkDataset, checkLinkedService, checkPipeline, checkTrigger, type Checked } from "./resources.ts";

interface Verdict extends Checked {
  /** What keeps this resource from being used: its errors, or all that made it unreadable. */
  blockers: Finding[];
}

const SURVEYS = new WeakMap<Factory, Survey>();

export function surveyOf(factory: Factory): Survey {
  const survey = SURVEYS.get(factory) ?? new Survey(factory);
  SURVEYS.set(factory, survey);
  return survey;
}

/** Checks each resource of a factory when it is first asked about, and only then. */
export class Survey {
  readonly #factory: Factory;
  readonly #outlines = new Map<Pipeline, Outline>();
  readonly #verdicts = new Map<object, Verdict>();

  constructor(factory: Factory) {
    this.#factory = factory;
  }

  outline(pipeline: Pipeline): Outline {
    const outline = this.#outlines.get(pipeline) ?? outlineOf(pipeline);
    this.#outlines.set(pipeline, outline);
    return outline;
  }

  /** Undefined when the factory has no such resource, readable or not. */
  verdict(kind: ResourceKind, name: string): Verdict | undefined {
    const verdict = this.#ofReadable(kind, name);
    const unreadable = verdict ? undefined : findUnreadable(this.#factory, kind, name);
    if (!unreadable) return verdict;
    const { problems } = unreadable;
    return this.#once(unreadable, () => ({ findings: problems, links: [] }), problems);
  }

  /** The verdicts on a resource and on all that it uses, through the kinds of link that are `followed`. */
  reach(kind: ResourceKind, name: string, followed: readonly ResourceKind[]): Verdict[] {
    const reached = new Set([this.verdict(kind, name)]);
    for (const verdict of reached) {
      for (const link of verdict?.links ?? []) {
        if (followed.includes(link.kind)) reached.add(this.verdict(link.kind, link.name));
      }
    }
    return [...reached].filter((verdict) => verdict !== undefined);
  }

  #ofReadable(kind: ResourceKind, name: string): Verdict | undefined {
    const factory = this.#factory;
    const judge = <T extends object>(
      resource: T | undefined,
      check: (resource: T, factory: Factory) => Checked,
    ): Verdict | undefined => resource && this.#once(resource, () => check(resource, factory));
    switch (kind) {
      case "pipeline":
        return judge(factory.pipelines.get(name), (pipeline) =>
          checkPipeline(this.outline(pipeline), factory),
        );
      case "dataset":
        return judge(factory.datasets.get(name), checkDataset);
      case "linkedService":
        return judge(factory.linkedServices.get(name), checkLinkedService);
      case "trigger":
        return judge(factory.triggers.get(name), checkTrigger);
    }
  }

  #once(resource: object, check: () => Checked, blockers?: Finding[]): Verdict {
    let verdict = this.#verdicts.get(resource);
    if (!verdict) {
      const checked = check();
      verdict = {
        ...checked,
        blockers: blockers ?? checked.findings.filter(({ severity }) => severity === "error"),
      };
      this.#verdicts.set(resource, verdict);
    }
    return verdict;
  }
}
