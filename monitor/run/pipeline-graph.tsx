import type { Outline, OutlinedActivity } from "#api";
import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { get, queryString, route } from "../server/client.ts";
import { addressOf, useChoices } from "../ui/address.ts";
import { Loaded } from "../ui/states.tsx";
import type { NodeData } from "./graph/activity-node.tsx";
import { Graph } from "./graph/graph.tsx";
import { LevelTrail } from "./level-trail.tsx";
import { entranceOf, levelsOf } from "./levels.ts";

/** Today's definition of the pipeline with that name, as a card for its own page. */
export function PipelineGraph({ pipeline }: { pipeline: string }): ReactNode {
  const [choices] = useChoices();
  const outline = useQuery({
    queryKey: ["outline", pipeline],
    queryFn: ({ signal }) => get<Outline>(route`/pipelines/${pipeline}/outline`, { signal }),
    select: levelsOf,
  });
  const addressOfLevel = (level: string): string =>
    addressOf.pipeline(pipeline) + queryString({ ...choices, level });

  function describe(activity: OutlinedActivity): Pick<NodeData, "inside"> {
    if (activity.calls)
      return { inside: { label: activity.calls, address: addressOf.pipeline(activity.calls) } };
    const entrance = entranceOf(activity);
    return { inside: entrance && { label: entrance.label, address: addressOfLevel(entrance.level) } };
  }

  return (
    <section className="card activities" aria-label="Activities">
      <Loaded query={outline}>
        {({ byId, top }) => {
          const level = byId.get(choices.level ?? "") ?? top;
          return (
            <>
              <header>
                <LevelTrail level={level} addressOfLevel={addressOfLevel} />
              </header>
              <Graph
                key={`${pipeline} ${level.id}`}
                activities={level.activities}
                hasRun={false}
                describe={describe}
              />
            </>
          );
        }}
      </Loaded>
    </section>
  );
}
