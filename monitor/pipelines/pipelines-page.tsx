import "./pipelines.css";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Play } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import type { PipelineRunRecord, PipelineSummary } from "#api";
import { RunBars } from "../runs/run-bars.tsx";
import { latestRuns } from "../runs/run-queries.ts";
import { get } from "../server/client.ts";
import { addressOf, useChoices } from "../ui/address.ts";
import { counted } from "../ui/numbers.ts";
import { Page } from "../ui/page.tsx";
import { SearchBox } from "../ui/search-box.tsx";
import { Empty, ErrorNote, Loaded } from "../ui/states.tsx";
import { Status } from "../ui/status.tsx";
import { Time } from "../ui/time.tsx";
import { NoPipelines } from "./no-pipelines.tsx";
import { Readiness } from "./readiness.tsx";
import { StartDialog } from "./start-dialog.tsx";

const PAGE_SIZE = 50;
/** Each poll reads a few runs of every pipeline on the page. */
const POLL_MS = 15_000;

export function PipelinesPage(): ReactNode {
  const [{ search = "", after }, setChoices] = useChoices();
  const query = useQuery({
    queryKey: ["pipelineSummaries"],
    queryFn: ({ signal }) => get<{ value: PipelineSummary[] }>("/pipelineSummaries", { signal }),
    refetchInterval: POLL_MS,
  });
  const found = (query.data?.value ?? []).filter(({ name, folder = "", description = "" }) =>
    `${folder}/${name} ${description}`.toLowerCase().includes(search.trim().toLowerCase()),
  );
  const pageCount = Math.ceil(found.length / PAGE_SIZE);
  const current = Math.max(1, Math.min((Number(after) || 0) + 1, pageCount));
  const turn = (label: string, to: number): ReactNode => (
    <button
      disabled={to < 1 || to > pageCount}
      onClick={() => setChoices({ after: to > 1 ? String(to - 1) : undefined })}
    >
      {label}
    </button>
  );
  return (
    <Page title="Pipelines">
      <div className="card">
        <header>
          <SearchBox label="Find by name or folder" />
        </header>
        <Loaded query={query}>
          {({ value }) => {
            if (value.length === 0) return <NoPipelines />;
            if (found.length === 0) return <Empty title="No pipeline fits">Try a part of its name.</Empty>;
            return <PipelinesTable pipelines={found.slice((current - 1) * PAGE_SIZE, current * PAGE_SIZE)} />;
          }}
        </Loaded>
      </div>
      {pageCount > 1 && (
        <nav className="row pager" aria-label="Pages">
          <span className="muted">
            {counted(found.length, "pipeline")}, page {current} of {pageCount}
          </span>
          {turn("Previous", current - 1)}
          {turn("Next", current + 1)}
        </nav>
      )}
    </Page>
  );
}

function PipelinesTable({ pipelines }: { pipelines: PipelineSummary[] }): ReactNode {
  const [starting, setStarting] = useState<string>();
  const pipelineNames = pipelines.map(({ name }) => name);
  const latest = useQuery({
    queryKey: ["latestRuns", pipelineNames],
    queryFn: ({ signal }) => latestRuns(pipelineNames, signal),
    placeholderData: keepPreviousData,
    refetchInterval: POLL_MS,
  });
  return (
    <>
      <table className="runs-table pipelines-table">
        <thead>
          <tr>
            <th>Pipeline</th>
            <th>Definition</th>
            <th>Last run</th>
            <th>Recent runs</th>
            <th>
              <span className="unseen">Actions</span>
            </th>
          </tr>
        </thead>
        <tbody>
          {pipelines.map((pipeline) => (
            <Row
              key={pipeline.name}
              pipeline={pipeline}
              runs={latest.data?.find(({ pipelineName }) => pipelineName === pipeline.name)?.runs}
              onStart={() => setStarting(pipeline.name)}
            />
          ))}
        </tbody>
      </table>
      {!latest.data && <ErrorNote error={latest.error} />}
      {starting !== undefined && <StartDialog name={starting} onClose={() => setStarting(undefined)} />}
    </>
  );
}

function Row(props: {
  pipeline: PipelineSummary;
  runs?: PipelineRunRecord[];
  onStart: () => void;
}): ReactNode {
  const { pipeline, runs, onStart } = props;
  const { name, folder, description } = pipeline;
  const last = runs?.[0];
  return (
    <tr>
      <td className="subject">
        <div className="run-name">
          <Link className="clipped" href={addressOf.pipeline(name)}>
            {name}
          </Link>
          <span className="muted clipped">{[folder, description].filter(Boolean).join(" · ")}</span>
        </div>
      </td>
      <td>
        <Readiness pipeline={pipeline} />
      </td>
      <td className="last-run">
        {last ? (
          <Link href={addressOf.run(last.runId)}>
            <Status status={last.status} /> <Time at={last.runStart} />
          </Link>
        ) : (
          runs && <span className="muted">No runs</span>
        )}
      </td>
      <td>{last && <RunBars runs={runs} />}</td>
      <td className="run-actions">
        {pipeline.runnable && (
          <button aria-label={`Run ${name}`} onClick={onStart}>
            <Play /> Run
          </button>
        )}
      </td>
    </tr>
  );
}
