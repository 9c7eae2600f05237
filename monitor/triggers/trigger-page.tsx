import "./triggers.css";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { TriggerRecord } from "#api";
import { queryString } from "../server/client.ts";
import { addressOf, useChoices } from "../ui/address.ts";
import { Fact } from "../ui/fact.tsx";
import { Card, Page } from "../ui/page.tsx";
import { Problems } from "../ui/problems.tsx";
import { Loaded } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";
import { Backfills } from "./backfills.tsx";
import { hasTimetable, hasWindows, takesEvents, useTrigger } from "./queries.ts";
import { StartStop } from "./start-stop.tsx";
import { Timetable } from "./timetable.tsx";
import {
  NameLinks,
  pipelineNames,
  RecentStrip,
  TriggerState,
  typeLabel,
  Workload,
} from "./trigger-parts.tsx";
import { TriggerRuns } from "./trigger-runs.tsx";

export function TriggerPage({ name }: { name: string }): ReactNode {
  const query = useTrigger(name);
  const { data } = query;
  return (
    <Page
      title={data?.name ?? name}
      trail={[{ label: "Triggers", address: "/triggers" }]}
      badge={data && <TriggerState trigger={data} />}
      actions={data && <Actions trigger={data} />}
    >
      <Loaded query={query}>{(trigger) => <Body key={trigger.name} trigger={trigger} />}</Loaded>
    </Page>
  );
}

function Actions({ trigger }: { trigger: TriggerRecord }): ReactNode {
  const [{ tab }, choose] = useChoices();
  return (
    <>
      {hasTimetable(trigger) && (
        <div className="segments" role="group" aria-label="View">
          <button aria-pressed={tab !== "runs"} onClick={() => choose({ tab: undefined })}>
            {hasWindows(trigger) ? "Windows" : "Occurrences"}
          </button>
          <button aria-pressed={tab === "runs"} onClick={() => choose({ tab: "runs" })}>
            Trigger runs
          </button>
        </div>
      )}
      {takesEvents(trigger) && (
        <Link className="button" href={`/events${queryString({ trigger: trigger.name })}`}>
          Its events
        </Link>
      )}
      <StartStop trigger={trigger} />
    </>
  );
}

function Body({ trigger }: { trigger: TriggerRecord }): ReactNode {
  const [{ tab }] = useChoices();
  return (
    <>
      {trigger.problems.length > 0 && (
        <Card title="What blocks it">
          <Problems problems={trigger.problems} />
        </Card>
      )}
      <Facts trigger={trigger} />
      <Backfills trigger={trigger} />
      {hasTimetable(trigger) && tab !== "runs" ? (
        <Timetable trigger={trigger} />
      ) : (
        <TriggerRuns trigger={trigger} />
      )}
    </>
  );
}

function Facts({ trigger }: { trigger: TriggerRecord }): ReactNode {
  const { summary, facts, upcoming, lastChange, properties } = trigger;
  if (!facts) return null;
  const [next, ...later] = upcoming;
  const pipelines = pipelineNames(trigger);
  const dependencies = facts.dependsOn.map(({ triggerName, range }, position) => (
    <div key={position}>
      <Link href={addressOf.trigger(triggerName)}>{triggerName}</Link>{" "}
      <span className="muted">over {range}</span>
    </div>
  ));
  return (
    <dl className="card padded facts message trigger-facts">
      <Fact label={typeLabel(trigger)}>{summary}</Fact>
      <Fact label={pipelines.length > 1 ? "Pipelines" : "Pipeline"}>
        {pipelines.length > 0 && <NameLinks names={pipelines} addressOf={addressOf.pipeline} />}
      </Fact>
      <Fact label={properties.runtimeState === "Started" ? "Next firings" : "Next firings, if started"}>
        {next && (
          <details>
            <summary>
              <Time at={next.dueAt} />
            </summary>
            {later.map(({ dueAt }) => (
              <Time key={dueAt} at={dueAt} />
            ))}
          </details>
        )}
      </Fact>
      <Fact label="Outstanding">
        <Workload trigger={trigger} />
      </Fact>
      <Fact label="Recent runs">{!hasTimetable(trigger) && <RecentStrip trigger={trigger} />}</Fact>
      <Fact label="Waits for">{dependencies.length > 0 && dependencies}</Fact>
      <Fact label="Awaited by">
        {facts.dependents.length > 0 && <NameLinks names={facts.dependents} addressOf={addressOf.trigger} />}
      </Fact>
      <Fact label="From">{facts.startTime && <Time at={facts.startTime} />}</Fact>
      <Fact label="Until">{facts.endTime && <Time at={facts.endTime} />}</Fact>
      {facts.settings.map(({ label, text }) => (
        <Fact key={label} label={label}>
          {text}
        </Fact>
      ))}
      {lastChange && (
        <Fact label={lastChange.by ? `${lastChange.to} by ${lastChange.by}` : lastChange.to}>
          <Time at={lastChange.at} />
        </Fact>
      )}
    </dl>
  );
}
