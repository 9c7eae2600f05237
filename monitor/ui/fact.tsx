import type { ReactNode } from "react";

/** A member of a `<dl className="facts">`. One with nothing to say is left out. */
export function Fact({ label, children }: { label: string; children: ReactNode }): ReactNode {
  if (children === undefined || children === false) return null;
  return (
    <div>
      <dt>{label}</dt>
      <dd>{children}</dd>
    </div>
  );
}
