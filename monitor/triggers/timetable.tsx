// The heat map with its controls, and under it the window or the range that is chosen.
import { ChevronLeft, ChevronRight, History } from "lucide-react";
import type { ReactNode } from "react";
import type { HeatMap, TriggerRecord } from "#api";
import { get } from "../server/client.ts";
import { useChoices } from "../ui/address.ts";
import { Card } from "../ui/page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Time, useTimeZone } from "../ui/time.tsx";
import { BackfillForm } from "./backfill-form.tsx";
import { FiringCard } from "./firing-details.tsx";
import { type Cell, expand, isSelected, type Selection } from "./heat-map/cells.ts";
import { Grid } from "./heat-map/grid.tsx";
import { chosenRange, dayText, type Range, rangeChoices, rangeNames } from "./heat-map/range.ts";
import { hasWindows, nounOf, useTriggerPart } from "./queries.ts";
import { isoOf, readTime, wallClock } from "./wall-clock.ts";

const NOTHING_CHOSEN = { at: undefined, from: undefined, to: undefined, which: undefined };

export function Timetable({ trigger }: { trigger: TriggerRecord }): ReactNode {
  const [choices, choose] = useChoices();
  const zone = useTimeZone();
  const clock = wallClock(zone);
  const [atMs, fromMs, toMs] = [choices.at, choices.from, choices.to].map(readTime);
  const selection = fromMs === undefined || toMs === undefined ? undefined : { fromMs, toMs };
  const range = chosenRange(trigger, choices, clock);
  const query = useTriggerPart(trigger, ["heat map", range, zone], async (path, signal) => {
    const span = { from: isoOf(range.fromMs), to: isoOf(range.toMs) };
    const map = await get<HeatMap>(`${path}/heatmap`, { query: span, signal });
    return { range, zone, cellIs: map.cellIs, cells: expand(map, hasWindows(trigger)) };
  });
  const cells = query.data?.cells ?? [];

  // The range is written out with each choice, so that the map stays where it is.
  const pick = (picked: Record<string, string | undefined>, replace = false): void =>
    choose({ ...rangeChoices(range), ...NOTHING_CHOSEN, ...picked }, { replace });
  const select = (chosen: Selection | undefined): void =>
    pick(
      chosen ? { from: isoOf(chosen.fromMs), to: isoOf(chosen.toMs), which: choices.which } : {},
      selection !== undefined,
    );
  const open = ({ startMs }: Cell): void => {
    if (query.data?.cellIs === "firing") return pick({ at: isoOf(startMs) });
    pick({ range: "day", until: dayText(clock.toWall(startMs)) });
  };
  const goTo = (at: string): void => {
    const isShown = Date.parse(at) >= range.fromMs && Date.parse(at) < range.toMs;
    pick({ at: isoOf(Date.parse(at)), ...(!isShown && { until: undefined }) });
  };

  const actions = (
    <>
      <FailureJumps trigger={trigger} aroundMs={atMs} range={range} onJump={goTo} />
      <button
        onClick={() =>
          select({ fromMs: cells[0]?.startMs ?? range.fromMs, toMs: cells.at(-1)?.lastMs ?? range.toMs })
        }
      >
        <History /> Backfill…
      </button>
    </>
  );
  return (
    <>
      <Card title={hasWindows(trigger) ? "Windows" : "Occurrences"} actions={actions}>
        <RangePicker trigger={trigger} range={range} />
        <Loaded query={query}>
          {(map) =>
            map.cells.length > 0 ? (
              <Grid
                {...map}
                noun={nounOf(trigger)}
                atMs={atMs}
                selection={selection}
                onOpen={open}
                onSelect={select}
              />
            ) : (
              <Empty title={`No ${nounOf(trigger)} starts in this range.`}>
                {trigger.facts?.startTime && (
                  <p>
                    The trigger begins at <Time at={trigger.facts.startTime} />. Choose a longer or another
                    range.
                  </p>
                )}
              </Empty>
            )
          }
        </Loaded>
      </Card>
      {selection ? (
        <BackfillForm
          trigger={trigger}
          selection={selection}
          cells={cells.filter((cell) => isSelected(cell, selection))}
          onClose={() => pick({})}
        />
      ) : (
        atMs !== undefined && <FiringCard trigger={trigger} atMs={atMs} onClose={() => pick({})} />
      )}
    </>
  );
}

function RangePicker({ trigger, range }: { trigger: TriggerRecord; range: Range }): ReactNode {
  const [{ at }, choose] = useChoices();
  const { lastDayMs, firstDayMs } = range;
  const atMs = readTime(at) ?? NaN;
  // Another length keeps the chosen cell in view, if it is in view now.
  const until = atMs >= range.fromMs && atMs < range.toMs ? undefined : dayText(lastDayMs);
  return (
    <div className="row range-picker">
      <div className="segments" role="group" aria-label="Range">
        {rangeNames(trigger).map((name) => (
          <button
            key={name}
            aria-pressed={name === range.name}
            onClick={() => choose({ range: name, until })}
          >
            {name.charAt(0).toUpperCase() + name.slice(1)}
          </button>
        ))}
      </div>
      <div className="row">
        <button className="quiet" aria-label="Earlier" onClick={() => choose(rangeChoices(range, -1))}>
          <ChevronLeft />
        </button>
        <span role="status">{[...new Set([firstDayMs, lastDayMs].map(dayText))].join(" to ")}</span>
        <button className="quiet" aria-label="Later" onClick={() => choose(rangeChoices(range, 1))}>
          <ChevronRight />
        </button>
        <button
          className="quiet"
          onClick={() => choose({ range: range.name, until: dayText(range.todayMs) })}
        >
          Today
        </button>
      </div>
    </div>
  );
}

interface JumpProps {
  trigger: TriggerRecord;
  aroundMs: number | undefined;
  range: Range;
  onJump: (at: string) => void;
}

/** Through all of the history, from the chosen cell or else from the end of the range. */
function FailureJumps({ trigger, aroundMs, range, onJump }: JumpProps): ReactNode {
  const at = isoOf(aroundMs ?? range.toMs);
  const { data } = useTriggerPart(trigger, ["failures", at], (path, signal) =>
    get<{ previous?: string; next?: string }>(`${path}/failures`, { query: { at }, signal }),
  );
  const jump = (to: string | undefined, label: ReactNode): ReactNode => (
    <button className="quiet" aria-disabled={!to} onClick={() => to && onJump(to)}>
      {label}
    </button>
  );
  return (
    <>
      {jump(
        data?.previous,
        <>
          <ChevronLeft /> Previous failure
        </>,
      )}
      {jump(
        data?.next,
        <>
          Next failure <ChevronRight />
        </>,
      )}
    </>
  );
}
