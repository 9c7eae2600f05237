// What goes wrong, and when. Like the workload, each seed has only some kinds.
import { sleep } from "../../src/backends/clock.ts";
import { TIMING } from "../support/test-engine.ts";
import type { Dice } from "./dice.ts";

/** Two clocks then differ by less than the third of a lease that is left unused. */
const MOST_SKEW_MS = 4500;
const NEVER = new Promise(() => {});
const BLIPS = ["fail", "loseReply", "repeat"];

export type FaultPlan = ReturnType<typeof faultPlanOf> & {
  /** One crash, at this point. Each storage call has two: before it is applied, and after. */
  crashAtPoint?: number;
};

export function faultPlanOf({ chance, random, pick }: Dice, isSafe: boolean) {
  const often = (share: number, most: number) => (chance(share) ? random() * most : 0);
  const halts = ["crash", "crash", "crash", "crash", "pause", "pause", "stall", "throttle", "restart"];
  return {
    /** An activity that is cut off a fourth time fails by design, and the result would then differ. */
    mostHalts: isSafe ? 3 : pick([3, 6, 15]),
    halts: halts.filter(() => chance(0.6)),
    haltRate: often(0.85, 0.05),
    blipRate: often(0.7, 0.08),
    slowRate: often(0.7, 0.15),
    messageRate: often(0.7, 0.4),
    mostSkewMs: Math.floor(often(0.6, MOST_SKEW_MS)),
  };
}

export const NO_FAULTS = {
  mostHalts: 0,
  halts: [],
  haltRate: 0,
  blipRate: 0,
  slowRate: 0,
  messageRate: 0,
  mostSkewMs: 0,
};

export class Faults {
  isOn = true;
  /** By then, every pause and stall so far is over. */
  disturbedUntilMs = 0;
  haltCount = 0;
  points = 0;
  #throttledUntilMs = 0;
  #world;
  #plan: FaultPlan;

  constructor(world, plan: FaultPlan) {
    this.#world = world;
    this.#plan = plan;
  }

  before(worker, call) {
    this.#world.totals.storageCalls++;
    this.#world.trace(worker, call.method, call.target);
    const heldUp = this.atPoint(worker, call);
    return heldUp ? heldUp.then(() => this.#blip()) : this.#blip();
  }

  /** Gives what the call must wait for, if anything. */
  atPoint(worker, { method }): Promise<unknown> | undefined {
    const { dice, clock } = this.#world;
    const { crashAtPoint, halts, haltRate, mostHalts, slowRate } = this.#plan;
    if (worker.frozen || !this.isOn) return worker.frozen;
    if (++this.points === crashAtPoint) return this.#halt(worker, "crash");
    // Polls would otherwise take most of the halts.
    const rate = method === "commit" || method === "send" ? haltRate : haltRate / 4;
    if (dice.chance(rate) && halts.length > 0 && this.haltCount < mostHalts)
      return this.#halt(worker, dice.pick(halts));
    if (!dice.chance(slowRate / 2)) return undefined;
    return sleep(clock, dice.between(1, 400)).then(() => worker.frozen);
  }

  /** The extra delay of each copy of a message. Late ones are overtaken. */
  copiesOfMessage(): number[] {
    const { dice, totals } = this.#world;
    if (!this.isOn || !dice.chance(this.#plan.messageRate)) return [0];
    totals.messageFaults++;
    const late = () => dice.between(1, dice.pick([500, 5000, 60_000]));
    return dice.pick([[late()], [0, 0], [0, late()], [late(), late(), late()]]);
  }

  #blip() {
    const { dice, clock, totals } = this.#world;
    if (clock.now() < this.#throttledUntilMs && dice.chance(0.7)) return "fail";
    if (!this.isOn || !dice.chance(this.#plan.blipRate)) return undefined;
    totals.storageFaults++;
    const blip = dice.pick(BLIPS);
    this.#world.trace(undefined, blip, "");
    return blip;
  }

  #halt(worker, kind: string) {
    const { dice, clock, totals, cluster } = this.#world;
    const lasting = (leases: number) => {
      const durationMs = dice.between(TIMING.leaseMs / 3, TIMING.leaseMs * leases);
      this.disturbedUntilMs = Math.max(this.disturbedUntilMs, clock.now() + durationMs);
      return durationMs;
    };
    this.haltCount++;
    totals[kind === "crash" ? "crashes" : `${kind}s`]++;
    this.#world.trace(worker, kind, "");
    if (kind === "crash") cluster.crash(worker, NEVER);
    if (kind === "pause") worker.frozen = sleep(clock, lasting(3)).then(() => (worker.frozen = undefined));
    if (kind === "stall") return sleep(clock, lasting(2)).then(() => worker.frozen);
    if (kind === "throttle") this.#throttledUntilMs = clock.now() + lasting(1);
    if (kind === "restart") cluster.restart(worker);
    return worker.frozen;
  }
}
