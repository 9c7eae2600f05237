import type { ReactNode } from "react";
import { Empty } from "../ui/states.tsx";

export function NoPipelines(): ReactNode {
  return (
    <Empty title="This factory has no pipelines">
      <p>
        Put their JSON in its <code>pipeline</code> folder, or begin with a working factory from{" "}
        <code>millrace new</code>.
      </p>
    </Empty>
  );
}
