// Dagre orders each group of connected activities from left to right. A long group is then folded like lines
// of text, and small groups stand side by side, so that most pipelines fit a screen at a readable size.
import type { OutlinedActivity } from "#api";
import { Graph, layout } from "@dagrejs/dagre";

export interface Point {
  x: number;
  y: number;
}

export interface Box extends Point {
  height: number;
}

export interface Route {
  from: string;
  to: string;
  /** From the one's right side to the other's left. The way to a point with `gutterY` is round the line's end. */
  points: (Point & { gutterY?: number })[];
}

export interface Layout {
  boxes: Map<string, Box>;
  routes: Route[];
  width: number;
  height: number;
}

export const NODE_WIDTH = 208;
const GAP = 48;
const PITCH = NODE_WIDTH + GAP;
const COLUMNS = 5;
/** More edges than this round the end of a line could not be followed. */
const MAX_FOLDED_EDGES = 3;
const LANE = 7;
/** So few groups read better one under the other. */
const MAX_STACKED = 3;

export function layOut(
  activities: OutlinedActivity[],
  heightOf: (activity: OutlinedActivity) => number,
): Layout {
  const groups = groupsOf(activities).map((group) => folded(layered(group, heightOf)));
  const whole: Layout = { boxes: new Map(), routes: [], width: 0, height: 0 };
  let at: Point = { x: 0, y: 0 };
  for (const group of groups) {
    const fits = groups.length > MAX_STACKED && at.x + group.width <= COLUMNS * PITCH;
    if (at.x > 0 && !fits) at = { x: 0, y: whole.height + GAP / 2 };
    const { x, y } = at;
    for (const [name, box] of group.boxes) whole.boxes.set(name, { ...box, x: box.x + x, y: box.y + y });
    for (const route of group.routes) {
      const points = route.points.map((one) => ({
        x: one.x + x,
        y: one.y + y,
        gutterY: one.gutterY && one.gutterY + y,
      }));
      whole.routes.push({ ...route, points });
    }
    whole.width = Math.max(whole.width, x + group.width);
    whole.height = Math.max(whole.height, y + group.height);
    at = { x: x + group.width + GAP, y };
  }
  return whole;
}

/** Largest first. */
function groupsOf(activities: OutlinedActivity[]): OutlinedActivity[][] {
  const groups = new Map(activities.map((activity) => [activity.name, [activity]]));
  for (const { name, dependsOn } of activities) {
    for (const { activity } of dependsOn) {
      const [kept = [], joining = []] = [groups.get(activity), groups.get(name)];
      if (kept === joining) continue;
      kept.push(...joining);
      for (const member of joining) groups.set(member.name, kept);
    }
  }
  return [...new Set(groups.values())].sort((a, b) => b.length - a.length);
}

function layered(
  group: OutlinedActivity[],
  heightOf: (activity: OutlinedActivity) => number,
): Pick<Layout, "boxes" | "routes"> {
  // Dagre keeps ids as an object's keys, which not every name can be.
  const ids = new Map(group.map(({ name }, position) => [name, `n${position}`]));
  const idOf = (name: string): string => ids.get(name) ?? "";
  const graph = new Graph().setGraph({ rankdir: "LR", ranksep: GAP, nodesep: 18, edgesep: 16 });
  const nodes = group.map((activity) => {
    const node = { x: 0, y: 0, width: NODE_WIDTH, height: heightOf(activity) };
    graph.setNode(idOf(activity.name), node);
    return [activity.name, node] as const;
  });
  // It stacks later ones above earlier ones, where nothing else decides.
  const edges = group.toReversed().flatMap(({ name: to, dependsOn }) =>
    [...new Set(dependsOn.map(({ activity }) => activity))].map((from) => {
      const label = { points: [] as Point[] };
      graph.setEdge(idOf(from), idOf(to), label);
      return { from, to, label };
    }),
  );
  layout(graph);

  const boxes = new Map(
    nodes.map(([name, { x, y, height }]) => [name, { x: x - NODE_WIDTH / 2, y: y - height / 2, height }]),
  );
  const port = (name: string, offset: number): Point => {
    const { x = 0, y = 0, height = 0 } = boxes.get(name) ?? {};
    return { x: x + offset, y: y + height / 2 };
  };
  const routes = edges.map(({ from, to, label }) => {
    return { from, to, points: [port(from, NODE_WIDTH), ...label.points.slice(1, -1), port(to, 0)] };
  });
  return { boxes, routes };
}

const columnOf = ({ x }: Point): number => Math.floor((x + 1) / PITCH);

/** The first column of each line. */
function lineStarts({ boxes, routes }: Pick<Layout, "boxes" | "routes">): number[] {
  const columns = Math.max(...[...boxes.values()].map(columnOf)) + 1;
  const edgesInto = (column: number): number =>
    routes.filter(
      ({ points }) =>
        points.some((one) => columnOf(one) < column) && points.some((one) => columnOf(one) >= column),
    ).length;
  const starts = [0];
  for (let column = COLUMNS; column < columns; column++) {
    const [best = column] = [column, column - 1].sort((a, b) => edgesInto(a) - edgesInto(b));
    if (edgesInto(best) > MAX_FOLDED_EDGES) continue;
    starts.push(best);
    column = best + COLUMNS - 1;
  }
  // If one line stays far too long, the short ones would only leave empty bands beside it.
  const isUneven = starts.some((start, line) => (starts[line + 1] ?? columns) - start > 2 * COLUMNS);
  return isUneven ? [0] : starts;
}

function folded(flat: Pick<Layout, "boxes" | "routes">): Layout {
  const starts = lineStarts(flat);
  const spots = [
    ...flat.boxes.values(),
    ...flat.routes.flatMap(({ points }) => points.map((one) => ({ ...one, height: 0 }))),
  ];
  let height = -GAP;
  const lines = starts.map((start, position) => {
    const within = spots.filter(
      (spot) => columnOf(spot) >= start && columnOf(spot) < (starts[position + 1] ?? Infinity),
    );
    const top = Math.min(...within.map(({ y }) => y));
    const line = { start, shiftY: height + GAP - top, gutterY: height + GAP / 2 - LANE, lanesUsed: 0 };
    height = Math.max(...within.map((spot) => spot.y + spot.height)) + line.shiftY;
    return line;
  });
  const lineOf = (point: Point): (typeof lines)[number] | undefined =>
    lines.findLast(({ start }) => start <= columnOf(point));
  const moved = <T extends Point>(point: T): T => {
    const { start = 0, shiftY = 0 } = lineOf(point) ?? {};
    return { ...point, x: point.x - start * PITCH, y: point.y + shiftY };
  };

  const boxes = new Map([...flat.boxes].map(([name, box]) => [name, moved(box)]));
  const routes = flat.routes.map((route) => {
    const points = route.points.flatMap((point, position): Route["points"] => {
      const before = route.points[position - 1] ?? point;
      const line = lineOf(point);
      if (!line || line === lineOf(before)) return [moved(point)];
      const lane = LANE * line.lanesUsed++;
      const turn = { ...moved(before), x: moved(before).x + 2 * LANE + lane };
      return [turn, { x: -GAP / 2 - lane, y: moved(point).y, gutterY: line.gutterY + lane }, moved(point)];
    });
    return { ...route, points };
  });
  return { boxes, routes, width: Math.max(...[...boxes.values()].map(({ x }) => x)) + NODE_WIDTH, height };
}
