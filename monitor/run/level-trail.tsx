import type { ReactNode } from "react";
import { Link } from "wouter";
import { goTo } from "../ui/address.ts";
import { type Level, levelId, pathTo } from "./levels.ts";

interface TrailProps {
  level: Level;
  addressOfLevel: (id: string) => string;
  /** What follows a loop's name, such as its iteration. */
  describeLoop?: (name: string) => ReactNode;
}

/** The way down to the activities that are shown, and the other branches beside them. */
export function LevelTrail({ level, addressOfLevel, describeLoop }: TrailProps): ReactNode {
  const { name = "", branches = [] } = level.within?.container ?? {};
  return (
    <>
      <nav className="level-trail" aria-label="Containers">
        {pathTo(level).map(({ id, within }) => (
          <Link key={id} href={addressOfLevel(id)} aria-current={id === level.id ? "location" : undefined}>
            <bdi className="clipped">{within?.container.name ?? "Activities"}</bdi>{" "}
            {within?.container.loops
              ? describeLoop?.(within.container.name)
              : within && id !== level.id && <span className="tag">{within.label}</span>}
          </Link>
        ))}
      </nav>
      {level.within && !level.within.container.loops && (
        <select
          aria-label="Branch"
          value={level.id}
          onChange={({ target }) => goTo(addressOfLevel(target.value))}
        >
          {branches.map((branch) => (
            <option key={branch.name} value={levelId(name, branch.name)}>
              {branch.label} ({branch.activities.length})
            </option>
          ))}
        </select>
      )}
    </>
  );
}
