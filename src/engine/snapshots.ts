// A run keeps the definitions it started with. They are stored once, under their content hash.
// Linked services are not among them: a rotated key or a moved server applies to runs in flight.
import { blockersOf } from "../checks/validate.ts";
import { Catalog } from "../definitions/catalog.ts";
import type { Activity, Dataset, Factory, Pipeline } from "../definitions/model.ts";
import { allActivities, referencesOf } from "../definitions/references.ts";
import { findControl } from "../pipelines/control/registry.ts";
import { type Plan, planPipeline } from "../pipelines/plan.ts";
import type { Launchable } from "../pipelines/request.ts";
import { digest } from "../values/digest.ts";
import { required } from "../values/errors.ts";
import { stringifyJson } from "../values/json.ts";
import { DAY_MS } from "../values/timestamp.ts";
import type { ValueObject } from "../values/value.ts";
import { requireResource } from "./resources.ts";
import { datedOwner } from "./storage/dated-payloads.ts";
import type { Errand } from "./storage/outbox.ts";
import { AFTER_ALL, asPut, type Change, type Store } from "./storage/store.ts";
import { withholdSecrets } from "./withheld-secrets.ts";

const SNAPSHOTS = "snapshots";
const NEEDS = "n|";
const EXPIRED_AT_ONCE = 50;
const MAX_CACHED = 500;

/** No run that has the snapshot was created after this time. It is written once a day, not once a run. */
interface Need {
  neededUntilMs: number;
}

interface StoredSnapshot {
  pipeline: Pipeline;
  datasets: Dataset[];
  globalParameters: ValueObject;
}

export interface Snapshot {
  plan: Plan;
  datasets: Catalog<Dataset>;
  globalParameters: ValueObject;
  withholdsSecrets: boolean;
}

export class Snapshots {
  readonly #store: Store;
  readonly #salt: string;
  readonly #launchables = new WeakMap<Factory, Map<string, Launchable>>();
  readonly #taken = new Map<string, { snapshot: StoredSnapshot; neededUntilMs: number }>();
  readonly #loaded = new Map<string, Snapshot>();

  constructor(store: Store, salt: string) {
    this.#store = store;
    this.#salt = salt;
  }

  /** Throws `UserError` if the pipeline is unknown or has errors. Call `saveFor` before storing a run of it. */
  launchable(factory: Factory, name: string): Launchable {
    const known = this.#launchables.get(factory) ?? new Map<string, Launchable>();
    this.#launchables.set(factory, known);
    const cached = known.get(name);
    if (cached) return cached;

    const pipeline = requireResource(factory, "pipeline", name, blockersOf(factory, "pipeline", name));
    const snapshot = this.#take(factory, pipeline);
    const launchable = { factoryName: factory.name, pipeline, snapshotId: digest(stringifyJson(snapshot)) };
    this.#taken.set(launchable.snapshotId, { snapshot, neededUntilMs: -Infinity });
    known.set(pipeline.name, launchable);
    return launchable;
  }

  async saveFor(errands: readonly Errand[]): Promise<void> {
    for (const errand of errands) {
      if (errand.kind !== "startRun") continue;
      const { snapshotId: id, createdAtMs } = errand.request;
      const taken = this.#taken.get(id);
      if (!taken || createdAtMs < taken.neededUntilMs) continue;
      const neededUntilMs = createdAtMs + DAY_MS;
      const rows = [
        { key: id, record: taken.snapshot },
        { key: NEEDS + id, record: { neededUntilMs } },
      ];
      await this.#store.commit(SNAPSHOTS, rows.map(asPut), datedOwner(createdAtMs));
      taken.neededUntilMs = neededUntilMs;
    }
  }

  /** For an old run that stays. It never shortens the time, which a new run may have just set. */
  async keep(id: string, untilMs: number): Promise<void> {
    for (;;) {
      const need = await this.#store.get<Need>(SNAPSHOTS, NEEDS + id);
      if (!need || need.record.neededUntilMs >= untilMs) return;
      const snapshot = await this.#store.get<StoredSnapshot>(SNAPSHOTS, id);
      if (!snapshot) return;
      const longer: Change = { kind: "replace", ...need, record: { neededUntilMs: untilMs + DAY_MS } };
      // The snapshot is written again, so that its payload is filed under a later day.
      const version = await this.#store.commit(SNAPSHOTS, [longer, asPut(snapshot)], datedOwner(untilMs));
      if (version !== undefined) return;
    }
  }

  /** Removes some that no run has needed since `floorMs`. Gives the cursor to go on from, if there are more. */
  async expire(floorMs: number, cursor: string): Promise<string | undefined> {
    const range = { from: cursor || NEEDS, before: NEEDS + AFTER_ALL, limit: EXPIRED_AT_ONCE + 1 };
    const needs = await this.#store.scan<Need>(SNAPSHOTS, range);
    for (const need of needs.slice(0, EXPIRED_AT_ONCE)) {
      if (need.record.neededUntilMs >= floorMs) continue;
      const key = need.key.slice(NEEDS.length);
      // This conflicts if a run has just saved it again.
      await this.#store.commit(SNAPSHOTS, [
        { kind: "replace", ...need },
        { kind: "remove", key },
      ]);
      if (!(await this.#store.get(SNAPSHOTS, key))) await this.#store.remove(SNAPSHOTS, need.key);
    }
    return needs[EXPIRED_AT_ONCE]?.key;
  }

  async load(id: string): Promise<Snapshot> {
    const cached = this.#loaded.get(id);
    if (cached) return cached;
    const { record } = required(await this.#store.get<StoredSnapshot>(SNAPSHOTS, id), `the snapshot ${id}`);
    const snapshot: Snapshot = {
      plan: planPipeline(record.pipeline),
      datasets: new Catalog(record.datasets),
      globalParameters: record.globalParameters,
      withholdsSecrets: stringifyJson(record).includes(this.#salt),
    };
    if (this.#loaded.size >= MAX_CACHED) this.#loaded.clear();
    this.#loaded.set(id, snapshot);
    return snapshot;
  }

  #take(factory: Factory, pipeline: Pipeline): StoredSnapshot {
    const withheld = <T extends { typeProperties: ValueObject }>(owner: T): T => {
      return { ...owner, typeProperties: withholdSecrets(owner.typeProperties, this.#salt) };
    };
    const keep = (activity: Activity): Activity => {
      if (activity.inactiveAs) return { ...activity, typeProperties: {}, branches: {} };
      if (!findControl(activity.type)) return withheld(activity);
      const branches = Object.entries(activity.branches).map(
        ([name, inner]) => [name, inner.map(keep)] as const,
      );
      return { ...activity, branches: Object.fromEntries(branches) };
    };
    const references = allActivities(pipeline).flatMap(referencesOf);
    const datasets = references.flatMap(
      ({ kind, name }) => (kind === "dataset" && factory.datasets.get(name)) || [],
    );
    return {
      // Each run has its parameters' values; the defaults, which may be secret, are not needed again.
      pipeline: { ...pipeline, parameters: [], activities: pipeline.activities.map(keep) },
      datasets: [...new Set(datasets)].map(withheld),
      globalParameters: factory.globalParameters,
    };
  }
}
