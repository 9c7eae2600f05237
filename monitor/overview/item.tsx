import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { opening } from "../runs/run-facts.ts";
import type { Tone } from "../ui/status.tsx";

interface ItemProps {
  tone: Tone;
  Icon: LucideIcon;
  name: string;
  address: string;
  /** Completes a sentence that begins with the name. */
  trouble: string;
  aside?: ReactNode;
  cause?: string;
  actions?: ReactNode;
  children?: ReactNode;
}

/** What is said of one thing that needs attention, as cells of its row. */
export function Item({
  tone,
  Icon,
  name,
  address,
  trouble,
  aside,
  cause,
  actions,
  children,
}: ItemProps): ReactNode {
  return (
    <>
      <Icon className={`tone-${tone}`} />
      <div>
        <div className="attention-headline">
          <h3>
            <Link href={address}>
              <bdi>{name}</bdi>
            </Link>{" "}
            {trouble}
          </h3>
          {aside && <span className="muted">{aside}</span>}
        </div>
        {cause && <p className="run-cause">{opening(cause)}</p>}
      </div>
      <div className="run-actions">{actions}</div>
      {children && <div className="attention-more">{children}</div>}
    </>
  );
}
