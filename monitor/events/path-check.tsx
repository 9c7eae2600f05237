import { keepPreviousData, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { PathVerdict } from "#api";
import { get } from "../server/client.ts";
import { addressOf } from "../ui/address.ts";
import { Card } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";

const SHOWN_MISSES = 3;

export const isPath = (text: string): boolean => /^\/?[^/]+\/./.test(text);

/** Answers from the definitions, so it also helps when no event came or none was recorded. */
export function PathCheck({ path }: { path: string }): ReactNode {
  const query = useQuery({
    queryKey: ["path check", path],
    queryFn: ({ signal }) => get<{ value: PathVerdict[] }>("/events/match", { query: { path }, signal }),
    placeholderData: keepPreviousData,
    refetchInterval: false,
  });
  return (
    <Card title="If a file landed at this path now">
      <Loaded query={query}>
        {({ value }) => {
          if (value.length === 0) return <Empty title="The factory has no blob event trigger." />;
          const matching = value.filter(({ reason }) => reason === undefined);
          return (
            <div className="padded">
              {(matching.length > 0 ? matching : value.slice(0, SHOWN_MISSES)).map((verdict) => (
                <Verdict key={verdict.triggerName} {...verdict} />
              ))}
            </div>
          );
        }}
      </Loaded>
    </Card>
  );
}

function Verdict({ triggerName, account, isStarted, reason }: PathVerdict): ReactNode {
  const [tone, label] =
    reason !== undefined
      ? ["neutral", "No match"]
      : isStarted
        ? ["good", "Would fire"]
        : ["waiting", "Matches, but stopped"];
  return (
    <div className="fate">
      <span className={`status tone-${tone}`}>{label}</span>
      <div className="message">
        <Link href={addressOf.trigger(triggerName)}>
          <strong>{triggerName}</strong>
        </Link>
        <span className="muted">{reason ?? (account && `It watches the storage account "${account}".`)}</span>
      </div>
    </div>
  );
}
