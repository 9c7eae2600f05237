import "./graph.css";
import "../run.css";
import type { OutlinedActivity } from "#api";
import { Controls, MiniMap, ReactFlow, ReactFlowProvider, useReactFlow, type Viewport } from "@xyflow/react";
import { type ReactNode, useEffect, useEffectEvent, useLayoutEffect, useMemo, useRef, useState } from "react";
import { Empty } from "../../ui/states.tsx";
import { lookOf } from "../../ui/status.tsx";
import { statusOf } from "../wording.tsx";
import { ActivityBox, type ActivityNode, heightOf, type NodeData } from "./activity-node.tsx";
import { type DependencyEdge, DependencyLine, Legend, verdictOf } from "./dependency-edge.tsx";
import { type Box, type Layout, layOut, NODE_WIDTH } from "./layout.ts";

interface GraphProps {
  activities: OutlinedActivity[];
  hasRun: boolean;
  describe: (activity: OutlinedActivity) => Omit<NodeData, "activity">;
}

const NODE_TYPES = { activity: ActivityBox };
const EDGE_TYPES = { dependency: DependencyLine };
const MARGIN = 40;
/** A graph that does not fit at this size is panned instead. */
const READABLE_ZOOM = 0.66;
const PANNED_ZOOM = 0.85;
/** Of a tall graph, the rest may lie below the window when the page opens. */
const SEEN_AT_FIRST = 0.7;

/** Give it a new `key` for other activities. */
export function Graph(props: GraphProps): ReactNode {
  if (props.activities.length === 0) return <Empty title="There are no activities here." />;
  return (
    <div className="graph">
      <ReactFlowProvider>
        <Canvas {...props} />
      </ReactFlowProvider>
      <Legend hasRun={props.hasRun} />
    </div>
  );
}

function Canvas({ activities, hasRun, describe }: GraphProps): ReactNode {
  const layout = useMemo(() => layOut(activities, (one) => heightOf(one, hasRun)), [activities, hasRun]);
  const { nodes, edges } = elementsOf(layout, activities, describe);
  const selected = nodes.find(({ data }) => data.isSelected)?.id;
  const withStatus = (status: string): string | undefined =>
    nodes.find(({ data }) => data.run?.summary?.status === status)?.id;

  const flow = useReactFlow();
  const canvas = useRef<HTMLDivElement>(null);
  const [size, setSize] = useState<Size>();
  useLayoutEffect(() => {
    const element = canvas.current as HTMLDivElement;
    const measure = (): void => setSize({ width: element.clientWidth, height: element.clientHeight });
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    measure();
    return () => observer.disconnect();
  }, []);

  const first = [...layout.boxes].reduce((a, b) => (b[1].x < a[1].x ? b : a))[0];
  const notable = layout.boxes.get(selected ?? withStatus("Failed") ?? withStatus("InProgress") ?? first);
  const overflows = size !== undefined && zoomToFit(layout, size) < READABLE_ZOOM;
  const sight = size && { ...size, height: size.height * (overflows ? SEEN_AT_FIRST : 1) };
  const fitted = size && sight && revealing(notable, fitting(layout, size), sight);
  const reveal = (name: string | undefined): void =>
    void (size && flow.setViewport(revealing(layout.boxes.get(name ?? ""), flow.getViewport(), size)));
  // Only a change of room, or of what is selected, moves the graph. A poll never does.
  const fit = useEffectEvent(() => void (fitted && flow.setViewport(fitted)));
  const revealSelected = useEffectEvent(() => reveal(selected));
  useEffect(() => revealSelected(), [selected]);
  useEffect(() => fit(), [size?.width, size?.height]);

  return (
    <div
      ref={canvas}
      className="canvas"
      style={{ flexBasis: layout.height + 2 * MARGIN }}
      onFocus={({ target }) =>
        target.matches(":focus-visible") && reveal(target.closest<HTMLElement>("[data-id]")?.dataset.id)
      }
    >
      {fitted && (
        <ReactFlow
          aria-label="Activities and their dependencies"
          nodes={nodes}
          edges={edges}
          nodeTypes={NODE_TYPES}
          edgeTypes={EDGE_TYPES}
          defaultViewport={fitted}
          minZoom={0.1}
          maxZoom={1.5}
          nodesDraggable={false}
          nodesConnectable={false}
          nodesFocusable={false}
          edgesFocusable={false}
          elementsSelectable={false}
          disableKeyboardA11y
          deleteKeyCode={null}
          panActivationKeyCode={null}
          zoomOnScroll={false}
          zoomOnDoubleClick={false}
          panOnScroll={overflows}
          preventScrolling={overflows}
        >
          <Controls showInteractive={false} orientation="horizontal" fitViewOptions={{ maxZoom: 1 }} />
          {overflows && (
            <MiniMap<ActivityNode>
              pannable
              position="top-right"
              style={{ width: 150, height: 100 }}
              nodeClassName={({ data }) => `tone-${lookOf(statusOf(data.run?.summary)).tone}`}
            />
          )}
        </ReactFlow>
      )}
    </div>
  );
}

function elementsOf(
  { boxes, routes }: Layout,
  activities: OutlinedActivity[],
  describe: GraphProps["describe"],
): { nodes: ActivityNode[]; edges: DependencyEdge[] } {
  const described = new Map(
    activities.map((activity) => [activity.name, { activity, ...describe(activity) }]),
  );
  const nodes = [...boxes].flatMap(([id, { x, y, height }]): ActivityNode | [] => {
    const data = described.get(id);
    // With its size given, a poll does not hide it to measure it again.
    const size = { width: NODE_WIDTH, height };
    return data ? { id, type: "activity", position: { x, y }, ...size, measured: size, data } : [];
  });
  const edges = routes.map(({ from, to, points }, position): DependencyEdge => {
    const [upstream, downstream] = [described.get(from), described.get(to)];
    const conditions =
      downstream?.activity.dependsOn.flatMap((one) => (one.activity === from ? one.conditions : [])) ?? [];
    const verdict = verdictOf(conditions, upstream?.run?.summary?.meets);
    return {
      id: String(position),
      type: "dependency",
      source: from,
      target: to,
      ariaLabel: `${to} runs if ${from} ${conditions.join(" or ").toLowerCase()}${upstream?.run ? `: ${verdict}` : ""}`,
      data: {
        points,
        conditions,
        verdict,
        isNear: upstream?.isSelected === true || downstream?.isSelected === true,
      },
    };
  });
  return { nodes, edges };
}

type Size = Pick<Layout, "width" | "height">;

function zoomToFit(layout: Size, { width, height }: Size): number {
  return Math.min(1, (width - 2 * MARGIN) / layout.width, (height - 2 * MARGIN) / layout.height);
}

function fitting(layout: Size, size: Size): Viewport {
  const whole = zoomToFit(layout, size);
  const across = zoomToFit({ ...layout, height: 1 }, size);
  // Panning one way is easier than two.
  const zoom =
    whole >= READABLE_ZOOM ? whole : across >= READABLE_ZOOM ? Math.min(across, PANNED_ZOOM) : PANNED_ZOOM;
  const x = Math.max(MARGIN, (size.width - layout.width * zoom) / 2);
  return { zoom, x, y: Math.max(MARGIN, Math.min((size.height - layout.height * zoom) / 2, 2 * MARGIN)) };
}

/** It moves only along an axis on which the box is out of sight. */
function revealing(box: Box | undefined, viewport: Viewport, size: Size): Viewport {
  if (!box) return viewport;
  const { zoom } = viewport;
  const along = (offset: number, start: number, length: number, room: number): number => {
    const isInSight = offset + start * zoom >= 0 && offset + (start + length) * zoom <= room;
    return isInSight ? offset : room / 2 - (start + length / 2) * zoom;
  };
  return {
    zoom,
    x: along(viewport.x, box.x, NODE_WIDTH, size.width),
    y: along(viewport.y, box.y, box.height, size.height),
  };
}
