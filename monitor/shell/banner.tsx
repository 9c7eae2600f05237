import type { UseQueryResult } from "@tanstack/react-query";
import { TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import type { FactoryRecord } from "#api";
import { ApiError } from "../server/client.ts";
import { signOut } from "../server/credentials.ts";
import type { Tone } from "../ui/status.tsx";
import { formatDuration } from "../ui/time.tsx";

interface Notice {
  tone: Tone;
  headline: string;
  detail: ReactNode;
}

export function Banner({ factory }: { factory: UseQueryResult<FactoryRecord> }): ReactNode {
  const notice = factory.error ? noticeOfError(factory.error) : factory.data && noticeOfHealth(factory.data);
  return (
    <div role="status">
      {notice && (
        <div className={`note banner tone-${notice.tone}`}>
          <TriangleAlert />
          <p className="message">
            <strong>{notice.headline}</strong> {notice.detail}
          </p>
        </div>
      )}
    </div>
  );
}

function noticeOfError(error: Error): Notice {
  const status = error instanceof ApiError ? error.status : 500;
  if (status === 0) {
    const detail = "What you see may be out of date. The monitor keeps trying.";
    return { tone: "bad", headline: "The server is away.", detail };
  }
  if (status !== 403)
    return { tone: "bad", headline: "The server cannot open the factory.", detail: error.message };
  const detail = (
    <>
      {error.message} <button onClick={signOut}>Sign out</button>
    </>
  );
  return { tone: "bad", headline: "You are not allowed in.", detail };
}

function noticeOfHealth({ health }: FactoryRecord): Notice | undefined {
  if (health.status === "storageAway") {
    const detail = "Runs cannot start or go on until it is back. The server's log has the cause.";
    return { tone: "bad", headline: "Storage does not answer.", detail };
  }
  if (health.status === "timerSilent") {
    const headline = `The timer has been silent for ${formatDuration((health.timerLagSeconds ?? 0) * 1000)}.`;
    return { tone: "bad", headline, detail: "Schedules and windows do not fire until it ticks again." };
  }
  if (!health.isDraining) return undefined;
  const detail = "New runs are stored, but no further activity starts until the drain ends.";
  return { tone: "waiting", headline: "The factory is draining.", detail };
}
