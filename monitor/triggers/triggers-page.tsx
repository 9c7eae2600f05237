import "./triggers.css";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { TriggerRecord } from "#api";
import { addressOf, useChoices } from "../ui/address.ts";
import { formatCount } from "../ui/numbers.ts";
import { Page } from "../ui/page.tsx";
import { SearchBox } from "../ui/search-box.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";
import { useTriggers } from "./queries.ts";
import { StartStop } from "./start-stop.tsx";
import {
  NameLinks,
  pipelineNames,
  RecentStrip,
  TriggerState,
  typeLabel,
  Workload,
} from "./trigger-parts.tsx";

const VIEWS: Record<string, (trigger: TriggerRecord) => boolean> = {
  All: () => true,
  Started: ({ properties }) => properties.runtimeState === "Started",
  Stopped: ({ properties }) => properties.runtimeState === "Stopped",
  Failing: ({ problems, failed, recent }) =>
    problems.length > 0 || failed !== undefined || recent.some(({ status }) => status === "Failed"),
};

export function TriggersPage(): ReactNode {
  const query = useTriggers();
  return (
    <Page title="Triggers">
      <Loaded query={query}>
        {(triggers) => (
          <div className="card">
            {triggers.length > 0 ? (
              <TriggerList triggers={triggers} />
            ) : (
              <Empty title="The factory has no triggers.">
                <p>
                  Add a file to its <code>trigger</code> folder. For an example, run{" "}
                  <code>millrace new ./example --template schedule</code>.
                </p>
              </Empty>
            )}
          </div>
        )}
      </Loaded>
    </Page>
  );
}

function TriggerList({ triggers }: { triggers: TriggerRecord[] }): ReactNode {
  const [{ view = "All", search = "" }, choose] = useChoices();
  const found = triggers.filter((trigger) =>
    [trigger.name, ...pipelineNames(trigger)].some((name) =>
      name.toLowerCase().includes(search.toLowerCase()),
    ),
  );
  const views = Object.entries(VIEWS).map(([label, test]) => ({ label, members: found.filter(test) }));
  const shown = views.find(({ label }) => label === view)?.members ?? found;
  return (
    <>
      <header>
        <div className="segments" role="group" aria-label="Show">
          {views.map(({ label, members }) => (
            <button key={label} aria-pressed={label === view} onClick={() => choose({ view: label })}>
              {label} <span className="muted">{formatCount(members.length)}</span>
            </button>
          ))}
        </div>
        <SearchBox label="Find a trigger or pipeline" />
      </header>
      {shown.length === 0 ? (
        <Empty title="No trigger matches.">
          <Link href="/triggers">Show all triggers</Link>
        </Empty>
      ) : (
        <div className="scrolled">
          <table className="trigger-list">
            <thead>
              <tr>
                {["Trigger", "State", "Pipelines", "Next firing", "Outstanding", "Recent runs"].map(
                  (label) => (
                    <th key={label}>{label}</th>
                  ),
                )}
                <th aria-label="Actions" />
              </tr>
            </thead>
            <tbody>
              {shown.map((trigger) => (
                <TriggerRow key={trigger.name} trigger={trigger} />
              ))}
            </tbody>
          </table>
        </div>
      )}
    </>
  );
}

function TriggerRow({ trigger }: { trigger: TriggerRecord }): ReactNode {
  const { name, summary, problems, properties } = trigger;
  const [next] = properties.runtimeState === "Started" && problems.length === 0 ? trigger.upcoming : [];
  return (
    <tr>
      <td className="message">
        <Link href={addressOf.trigger(name)}>
          <strong>{name}</strong>
        </Link>
        <p className="muted">{[typeLabel(trigger), summary].filter(Boolean).join(" · ")}</p>
        {problems[0] && <p className="problem tone-bad">{problems[0].message}</p>}
      </td>
      <td>
        <TriggerState trigger={trigger} />
      </td>
      <td>
        <NameLinks names={pipelineNames(trigger)} addressOf={addressOf.pipeline} />
      </td>
      <td>{next ? <Time at={next.dueAt} /> : <span className="muted">–</span>}</td>
      <td>
        <Workload trigger={trigger} />
      </td>
      <td>
        <RecentStrip trigger={trigger} />
      </td>
      <td className="row-actions">
        <StartStop trigger={trigger} />
      </td>
    </tr>
  );
}
