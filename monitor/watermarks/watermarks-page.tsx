import "./watermarks.css";
import { useQuery } from "@tanstack/react-query";
import { RefreshCw } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Watermark, WatermarkService } from "#api";
import { get, post } from "../server/client.ts";
import { Card, Page } from "../ui/page.tsx";
import { Empty, ErrorNote, Loaded } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";
import { type Database, MarkTable, ONLY_WHEN_ASKED } from "./mark-table.tsx";

export function WatermarksPage(): ReactNode {
  const query = useQuery({
    queryKey: ["watermark services"],
    queryFn: ({ signal }) => get<{ value: WatermarkService[] }>("/watermarks/services", { signal }),
    refetchInterval: false,
  });
  return (
    <Page title="Watermarks">
      <Loaded query={query}>
        {({ value }) => (
          <>
            {!value.some(({ isAdvanced }) => isAdvanced) && (
              <div className="card">
                <Empty title="No pipeline of this factory advances a watermark.">
                  <p>
                    A watermark says how far a SQL table has been loaded. For an example, run{" "}
                    <code>millrace new ./example --template watermark</code>.
                  </p>
                </Empty>
              </div>
            )}
            {value.map((service) => (
              <ServiceCard key={service.name} service={service} />
            ))}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function ServiceCard({ service }: { service: WatermarkService }): ReactNode {
  const { name: linkedService, isAdvanced, parameters: needed } = service;
  // A database that may keep no marks is not woken unasked.
  const [database, setDatabase] = useState<Database | undefined>(
    isAdvanced && needed.length === 0 ? { linkedService, parameters: {} } : undefined,
  );
  const query = useQuery({
    queryKey: ["watermarks", database],
    queryFn: ({ signal }) =>
      post<{ value: Watermark[] }>("/queryWatermarks", { body: { ...database, history: 1 }, signal }),
    enabled: database !== undefined,
    ...ONLY_WHEN_ASKED,
  });
  const form = (
    <form
      className="row"
      onSubmit={(event) => {
        event.preventDefault();
        const asked = { linkedService, parameters: Object.fromEntries(new FormData(event.currentTarget)) };
        if (JSON.stringify(asked) === JSON.stringify(database)) void query.refetch();
        else setDatabase(asked);
      }}
    >
      {query.data && (
        <span className="muted">
          Read at <Time at={new Date(query.dataUpdatedAt).toISOString()} />
        </span>
      )}
      {needed.map((name) => (
        <input key={name} name={name} aria-label={name} placeholder={name} autoComplete="off" required />
      ))}
      <button>
        <RefreshCw className={query.isFetching ? "spinning" : undefined} />{" "}
        {database ? "Read again" : "Read marks"}
      </button>
    </form>
  );
  return (
    <Card title={linkedService} actions={form}>
      {query.data && <ErrorNote error={query.error} />}
      {database ? (
        <Loaded query={query}>
          {({ value }) =>
            value.length > 0 ? (
              <MarkTable database={database} marks={value} />
            ) : (
              <Empty title="No table has a mark yet.">A table gets one at the end of its first load.</Empty>
            )
          }
        </Loaded>
      ) : (
        <p className="padded muted">This database has not been contacted.</p>
      )}
    </Card>
  );
}
