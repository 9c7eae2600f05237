import "./overview.css";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { Overview } from "#api";
import { get } from "../server/client.ts";
import { paceOf } from "../server/live.ts";
import { useChoices } from "../ui/address.ts";
import { Page } from "../ui/page.tsx";
import { Loaded } from "../ui/states.tsx";
import { Recent, Running, Upcoming } from "./activity.tsx";
import { Attention } from "./attention.tsx";
import { Welcome } from "./welcome.tsx";

const PERIODS = { 1: "24 hours", 7: "7 days", 30: "30 days" };

export function OverviewPage(): ReactNode {
  const [{ days = "7" }, setChoices] = useChoices();
  const query = useQuery({
    queryKey: ["overview", days],
    queryFn: ({ signal }) => get<Overview>("/overview", { query: { days }, signal }),
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => paceOf(Boolean(state.data?.running.length)),
  });
  const periods = (
    <div className="segments" role="group" aria-label="Failures of the last">
      {Object.entries(PERIODS).map(([value, label]) => (
        <button key={value} aria-pressed={value === days} onClick={() => setChoices({ days: value })}>
          {label}
        </button>
      ))}
    </div>
  );
  return (
    <Page title="Overview">
      <Loaded query={query}>
        {(overview) => (
          <div className="overview">
            <div>
              <Attention overview={overview} actions={periods} />
              {overview.recent.length > 0 ? <Recent runs={overview.recent} /> : <Welcome />}
            </div>
            <div>
              <Running overview={overview} />
              <Upcoming overview={overview} />
            </div>
          </div>
        )}
      </Loaded>
    </Page>
  );
}
