import type { UseQueryResult } from "@tanstack/react-query";
import { CircleAlert } from "lucide-react";
import type { ReactNode } from "react";

/** `children` says what to do to get something here. */
export function Empty({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="empty">
      <strong>{title}</strong>
      {children}
    </div>
  );
}

export function ErrorNote({ error }: { error: Error | null }): ReactNode {
  if (!error) return null;
  return (
    <div className="note tone-bad" role="alert">
      <CircleAlert />
      <p className="message">{error.message}</p>
    </div>
  );
}

/** What was read stays on the page when a later poll fails; the shell says that the server is away. */
export function Loaded<T>(props: { query: UseQueryResult<T>; children: (data: T) => ReactNode }): ReactNode {
  const { data, error } = props.query;
  if (data !== undefined) return props.children(data);
  if (error) return <ErrorNote error={error} />;
  return (
    <p className="empty loading" role="status">
      Loading…
    </p>
  );
}
