// The chart's rows: activities, under a container what ran in it, and under a loop the iterations that are unfolded.
import type { ActivitySummary, FrameView, Iteration, IterationPage, OutlinedActivity } from "#api";

export type Row = { id: string; depth: number } & (
  | {
      kind: "activity";
      activity: OutlinedActivity;
      summary: ActivitySummary | undefined;
      frame: string;
      isOpen?: boolean;
    }
  | { kind: "iteration"; iteration: Iteration; isOpen: boolean }
  | { kind: "more"; loopKey: string; from: number; count: number }
);

export interface Unfolded {
  /** By a loop's key: where each of its pages on show begins. */
  pages: Map<string, number[]>;
  frames: Set<string>;
  /** The keys of other containers, which are open unless they are here. */
  closed: Set<string>;
}

export interface Read {
  frame(frame: string): FrameView | undefined;
  page(loopKey: string, from: number): IterationPage | undefined;
}

export function rowsOf(top: OutlinedActivity[], unfolded: Unfolded, read: Read): Row[] {
  const rows: Row[] = [];

  function addSiblings(activities: OutlinedActivity[], frame: string, depth: number): void {
    const begun = read.frame(frame)?.activities;
    if (!begun) return;
    const summaries = new Map(begun.map((summary) => [summary.name, summary]));
    const startOf = ({ name }: OutlinedActivity): number => {
      const summary = summaries.get(name);
      return summary ? Date.parse((summary.earlierAttempts[0] ?? summary).start) : Number.MAX_SAFE_INTEGER;
    };
    for (const activity of activities.toSorted((a, b) => startOf(a) - startOf(b))) {
      const summary = summaries.get(activity.name);
      const { key = "", takenBranch, loop } = summary ?? {};
      const inner = activity.branches.find(({ name }) => name === takenBranch)?.activities ?? [];
      const isOpen =
        inner.length === 0 ? undefined : loop ? unfolded.pages.has(key) : !unfolded.closed.has(key);
      rows.push({
        id: `${frame}|${activity.name}`,
        depth,
        kind: "activity",
        activity,
        summary,
        frame,
        isOpen,
      });
      if (isOpen && loop) addIterations(inner, key, loop.begun, depth + 1);
      else if (isOpen) addSiblings(inner, frame, depth + 1);
    }
  }

  function addIterations(
    activities: OutlinedActivity[],
    loopKey: string,
    begun: number,
    depth: number,
  ): void {
    let next = 0;
    const addGap = (before: number): void => {
      if (next < before)
        rows.push({
          id: `${loopKey}+${next}`,
          depth,
          kind: "more",
          loopKey,
          from: next,
          count: before - next,
        });
    };
    for (const from of unfolded.pages.get(loopKey)?.toSorted((a, b) => a - b) ?? []) {
      for (const iteration of read.page(loopKey, from)?.value ?? []) {
        if (iteration.iteration < next) continue;
        addGap(iteration.iteration);
        const isOpen = unfolded.frames.has(iteration.frame);
        rows.push({ id: iteration.frame, depth, kind: "iteration", iteration, isOpen });
        if (isOpen) addSiblings(activities, iteration.frame, depth + 1);
        next = iteration.iteration + 1;
      }
    }
    addGap(begun);
  }

  addSiblings(top, "", 0);
  return rows;
}

function toggled(set: Set<string>, member: string): Set<string> {
  const changed = new Set(set);
  if (!changed.delete(member)) changed.add(member);
  return changed;
}

/** What is unfolded after a click on the row's button. */
export function afterToggle(unfolded: Unfolded, row: Row): Unfolded {
  const pages = new Map(unfolded.pages);
  if (row.kind === "iteration") return { ...unfolded, frames: toggled(unfolded.frames, row.iteration.frame) };
  if (row.kind === "more") pages.set(row.loopKey, [...new Set(pages.get(row.loopKey)).add(row.from)]);
  else if (!row.summary?.loop)
    return { ...unfolded, closed: toggled(unfolded.closed, row.summary?.key ?? "") };
  else if (!pages.delete(row.summary.key)) pages.set(row.summary.key, [0]);
  return { ...unfolded, pages };
}
