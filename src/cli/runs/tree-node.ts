import { type Execution, isFailure } from "./executions.ts";

const KEPT_WARNED = 2;

/** A pipeline or an activity, at one place in a tree. Its executions are counted, and kept only if they matter. */
export class TreeNode {
  readonly name: string;
  /** Undefined for a pipeline. */
  readonly type: string | undefined;
  /** In the order in which they began. */
  readonly children = new Map<string, TreeNode>();
  readonly endings = new Map<string, number>();
  readonly open = new Map<string, Execution>();
  readonly failed = new Map<string, Execution>();
  readonly warned: Execution[] = [];
  warnedCount = 0;
  /** For a loop: the highest iteration that has begun, and how many there are to be, if that is known. */
  reached = 0;
  itemCount: number | undefined;
  latest: Execution | undefined;
  readonly #retries = new Map<string, number>();

  constructor(name: string, type?: string) {
    this.name = name;
    this.type = type;
  }

  get count(): number {
    return [...this.endings.values()].reduce((sum, count) => sum + count, this.open.size);
  }

  /** Of many executions, the one that most needs attention. */
  get status(): string {
    const [first] = this.open.size > 0 ? this.open.values() : this.failed.values();
    if (first) return first.status;
    return this.endings.has("Cancelled") ? "Cancelled" : (this.latest?.status ?? "InProgress");
  }

  child(name: string, type?: string): TreeNode {
    const node = this.children.get(name) ?? new TreeNode(name, type);
    this.children.set(name, node);
    return node;
  }

  /** `key` is the same for all attempts of one execution, and a retry takes the place of the failure before it. */
  note(key: string, execution: Execution): void {
    const { status, retries, durationInMs, warnings } = execution;
    if (retries < (this.#retries.get(key) ?? 0)) return;
    if (retries > 0) this.#retries.set(key, retries);
    const retried = this.failed.get(key);
    if (retried) this.#tally(retried.status, -1);
    this.failed.delete(key);
    this.latest = execution;
    if (durationInMs === null) return void this.open.set(key, execution);

    this.open.delete(key);
    this.#tally(status, 1);
    if (isFailure(status)) this.failed.set(key, execution);
    if (warnings.length > 0 && this.warnedCount++ < KEPT_WARNED) this.warned.push(execution);
  }

  #tally(status: string, change: number): void {
    const count = (this.endings.get(status) ?? 0) + change;
    if (count > 0) this.endings.set(status, count);
    else this.endings.delete(status);
  }
}
