import { useQuery } from "@tanstack/react-query";
import { Play } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { PipelineDetails } from "#api";
import { PipelineGraph } from "../run/pipeline-graph.tsx";
import { isGoing } from "../runs/run-facts.ts";
import { latestRuns } from "../runs/run-queries.ts";
import { RunsTable } from "../runs/runs-table.tsx";
import { get, route } from "../server/client.ts";
import { paceOf } from "../server/live.ts";
import { addressOf, useChoices } from "../ui/address.ts";
import { Fact } from "../ui/fact.tsx";
import { counted } from "../ui/numbers.ts";
import { Card, Page } from "../ui/page.tsx";
import { Problems } from "../ui/problems.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Readiness } from "./readiness.tsx";
import { StartDialog } from "./start-dialog.tsx";

/** `?start=new` opens the form that starts a run, and `?start=RUN_ID` fills it with that run's values. */
export function PipelinePage({ name }: { name: string }): ReactNode {
  const [{ start }, setChoices] = useChoices();
  const query = useQuery({
    queryKey: ["pipelineSummary", name],
    queryFn: ({ signal }) => get<PipelineDetails>(route`/pipelineSummaries/${name}`, { signal }),
  });
  const { data } = query;
  return (
    <Page
      title={data?.name ?? name}
      trail={[{ label: "Pipelines", address: "/pipelines" }]}
      badge={data && <Readiness pipeline={data} />}
      actions={
        <button
          className="primary"
          disabled={!data?.canStart}
          onClick={() => setChoices({ start: "new" }, { replace: true })}
        >
          <Play /> Run
        </button>
      }
    >
      <Loaded query={query}>{(pipeline) => <Details pipeline={pipeline} />}</Loaded>
      {start && (
        <StartDialog
          name={name}
          fromRunId={start === "new" ? undefined : start}
          onClose={() => setChoices({ start: undefined }, { replace: true })}
        />
      )}
    </Page>
  );
}

function Details({ pipeline }: { pipeline: PipelineDetails }): ReactNode {
  const { name, description, folder, triggerNames, problems, runnable, isReadable } = pipeline;
  const problemsCard = problems.length > 0 && (
    <Card title={counted(problems.length, "problem")}>
      <Problems problems={problems} />
    </Card>
  );
  return (
    <>
      {description && <p className="message">{description}</p>}
      <dl className="facts message">
        <Fact label="Folder">{folder}</Fact>
        <Fact label="Triggers">
          <span className="row">
            {triggerNames.length === 0 && "None"}
            {triggerNames.map((trigger) => (
              <Link key={trigger} href={addressOf.trigger(trigger)}>
                {trigger}
              </Link>
            ))}
          </span>
        </Fact>
      </dl>
      {!runnable && problemsCard}
      {isReadable && <PipelineGraph pipeline={name} />}
      <RecentRuns {...pipeline} />
      {runnable && problemsCard}
    </>
  );
}

function RecentRuns({ name, canStart }: PipelineDetails): ReactNode {
  const query = useQuery({
    queryKey: ["latestRuns", name],
    queryFn: ({ signal }) => latestRuns([name], signal),
    select: ([latest]) => latest?.runs ?? [],
    refetchInterval: ({ state }) => paceOf(state.data?.[0]?.runs.some(isGoing)),
  });
  return (
    <Card title="Recent runs" actions={<Link href={addressOf.runs({ pipeline: name })}>All its runs</Link>}>
      <Loaded query={query}>
        {(runs) =>
          runs.length > 0 ? (
            <RunsTable runs={runs} />
          ) : (
            <Empty title="No runs yet">
              {canStart ? "Start one with Run, above." : "It can start once its errors are mended."}
            </Empty>
          )
        }
      </Loaded>
    </Card>
  );
}
