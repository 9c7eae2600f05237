import type { ActivitySummary, CopyFigures } from "#api";
import type { ReactNode } from "react";
import { formatCount } from "../../ui/numbers.ts";
import { Fact } from "../../ui/fact.tsx";
import { ProgressMeter } from "../progress-meter.tsx";
import { formatBytes } from "../wording.tsx";

const SHOWN: [figure: keyof CopyFigures, label: string, format: (figure: number) => string][] = [
  ["rowsRead", "Rows read", formatCount],
  ["rowsCopied", "Rows copied", formatCount],
  ["rowsSkipped", "Rows skipped", formatCount],
  ["filesRead", "Files read", formatCount],
  ["filesWritten", "Files written", formatCount],
  ["filesSkipped", "Files skipped", formatCount],
  ["dataRead", "Read", formatBytes],
  ["dataToRead", "To read in all", formatBytes],
  ["dataWritten", "Written", formatBytes],
  ["throughput", "Rate", (kilobytes) => `${formatBytes(kilobytes * 1024)}/s`],
];

export function Figures({ summary, figures }: { summary: ActivitySummary; figures: CopyFigures }): ReactNode {
  return (
    <section className="figures" aria-label="Data copied">
      <ProgressMeter summary={summary} />
      <dl className="facts">
        {SHOWN.map(
          ([name, label, format]) =>
            figures[name] !== undefined && (
              <Fact key={name} label={label}>
                {format(figures[name])}
              </Fact>
            ),
        )}
      </dl>
    </section>
  );
}
