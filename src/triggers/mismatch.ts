// Says which of a trigger's filters an event did not pass. The same list decides whether it matches at all.

export interface Filter<T, Event> {
  passes(trigger: T, event: Event): boolean;
  /** It quotes only the trigger, so that all events which miss in the same way have the same reason. */
  reason(trigger: T, event: Event): string;
}

export interface Mismatch {
  reason: string;
  /** How many filters the event passed first. */
  closeness: number;
}

export function firstMismatch<T, Event>(
  filters: readonly Filter<T, Event>[],
  trigger: T,
  event: Event,
): Mismatch | undefined {
  const closeness = filters.findIndex((filter) => !filter.passes(trigger, event));
  const missed = filters[closeness];
  return missed && { closeness, reason: missed.reason(trigger, event) };
}
