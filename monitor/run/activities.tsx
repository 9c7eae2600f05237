// The graph or the chart, and beside it the panel of what is selected.
import type { FrameView, Outline, OutlinedActivity, RunView } from "#api";
import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useEffect, useMemo, useRef } from "react";
import { Link } from "wouter";
import { addressOf, goTo, useChoices } from "../ui/address.ts";
import { formatCount } from "../ui/numbers.ts";
import { Empty } from "../ui/states.tsx";
import { Gantt } from "./gantt/gantt.tsx";
import type { NodeData } from "./graph/activity-node.tsx";
import { Graph } from "./graph/graph.tsx";
import { LevelTrail } from "./level-trail.tsx";
import { entranceOf, type Level, levelId, levelsOf, pathTo } from "./levels.ts";
import { describeLoop } from "./wording.tsx";
import { ActivityPanel } from "./panel/activity-panel.tsx";
import { LoopPanel } from "./panel/iterations.tsx";
import { usePlaces } from "./place.ts";
import { frameQuery, useItems, type Watched } from "./queries.ts";
import { oneLine } from "./value.tsx";

const CHARTS = [
  { label: "Graph", view: undefined },
  { label: "Gantt", view: "gantt" },
];
/** With more than this, one is quicker found by its name. */
const MAX_SCANNED = 12;

export function Activities({
  watched,
  view,
  outline,
}: {
  watched: Watched;
  view: RunView;
  outline: Outline;
}): ReactNode {
  const [choices, choose] = useChoices();
  const { frame = "", activity: selectedName = "" } = choices;
  const at = usePlaces(watched.runId);
  const levels = useMemo(() => levelsOf(outline), [outline]);
  // The last iteration stays until the next has come, so that the list beside it keeps its place.
  const inner = useQuery({
    ...frameQuery(watched, frame),
    enabled: frame !== "",
    placeholderData: (last) => last,
  });
  const shown: FrameView | undefined = frame === "" ? view : inner.data;
  const { loops = [], activities = [] } = shown ?? {};
  const loop = loops.at(-1);

  const body = loop && levels.byId.get(levelId(loop.name, "activities"));
  const level =
    levels.byActivity.get(selectedName) ?? levels.byId.get(choices.level ?? "-") ?? body ?? levels.top;
  const summaries = new Map(activities.map((summary) => [summary.name, summary]));
  const selected = level.activities.find(({ name }) => name === selectedName);
  const frameOf = (target: Level): string | undefined =>
    loops.findLast(({ name }) => pathTo(target).some(({ within }) => within?.container.name === name))?.frame;
  const addressOfLevel = (id: string): string =>
    at({ frame: frameOf(levels.byId.get(id) ?? levels.top), level: id });

  const card = useRef<HTMLElement>(null);
  const isReady = shown !== undefined;
  useEffect(() => {
    if (selectedName && isReady) card.current?.scrollIntoView({ block: "nearest" });
  }, [selectedName, isReady]);

  function insideOf(activity: OutlinedActivity): NodeData["inside"] {
    const { name, calls, branches } = activity;
    const { childRunId, loop: counts, takenBranch } = summaries.get(name) ?? {};
    if (childRunId)
      return { label: `Run of ${calls}`, address: addressOf.run(childRunId, { view: choices.view }) };
    if (counts) return { label: describeLoop(counts), address: at({ frame, activity: name }) };
    const taken = branches.find((branch) => branch.name === takenBranch);
    if (taken)
      return { label: `Branch: ${taken.label}`, address: at({ frame, level: levelId(name, taken.name) }) };
    const entrance = entranceOf(activity);
    return entrance && { label: entrance.label, address: at({ frame, level: entrance.level }) };
  }

  const describe = (activity: OutlinedActivity): Omit<NodeData, "activity"> => ({
    run: { summary: summaries.get(activity.name), nowMs: watched.nowMs },
    address: at({ frame, activity: activity.name }),
    inside: insideOf(activity),
    isSelected: activity === selected,
  });
  const describeIteration = (name: string): ReactNode => {
    const around = loops.find((one) => one.name === name);
    return around && <IterationTag runId={watched.runId} loop={around} />;
  };

  const isGantt = choices.view === "gantt";
  return (
    <section ref={card} className="card activities" aria-label="Activities">
      <header>
        <LevelTrail level={level} addressOfLevel={addressOfLevel} describeLoop={describeIteration} />
        <div className="row actions">
          {!isGantt && level.activities.length > MAX_SCANNED && (
            <select
              aria-label="Find an activity"
              value={selected?.name ?? ""}
              onChange={({ target }) =>
                goTo(at({ frame, level: level.id, activity: target.value }), { replace: true })
              }
            >
              <option value="">Find an activity…</option>
              {level.activities.map(({ name }) => (
                <option key={name} value={name}>
                  {name}
                </option>
              ))}
            </select>
          )}
          <div className="segments" role="group" aria-label="Chart">
            {CHARTS.map(({ label, view }) => (
              <button
                key={label}
                type="button"
                aria-pressed={isGantt === (view !== undefined)}
                onClick={() => choose({ view })}
              >
                {label}
              </button>
            ))}
          </div>
        </div>
      </header>
      {shown ? (
        <div className="chart-and-panel">
          {isGantt ? (
            <Gantt
              watched={watched}
              view={view}
              outline={outline}
              loops={loops}
              selected={{ frame, name: selectedName }}
            />
          ) : (
            <Graph key={level.id} activities={level.activities} hasRun describe={describe} />
          )}
          {selected ? (
            <ActivityPanel
              key={selected.name}
              watched={watched}
              run={view.run}
              activity={selected}
              summaries={summaries}
              frame={frame}
              inside={insideOf(selected)}
              closedAddress={addressOfLevel(level.id)}
            />
          ) : (
            loop && !isGantt && <LoopPanel watched={watched} loop={loop} />
          )}
        </div>
      ) : (
        <div className="unread">
          <Empty title={inner.error?.message ?? "Loading…"}>
            {inner.error && <Link href={at({})}>Go to the top level</Link>}
          </Empty>
        </div>
      )}
    </section>
  );
}

function IterationTag({
  runId,
  loop: { key, iteration },
}: {
  runId: string;
  loop: FrameView["loops"][number];
}): ReactNode {
  const [item] = useItems(runId, key, [iteration]);
  return (
    <span className="tag">
      Iteration {formatCount(iteration + 1)}{" "}
      {item && (
        <code className="clipped" title={item.text}>
          {oneLine(item.text)}
        </code>
      )}
    </span>
  );
}
