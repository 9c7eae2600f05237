import { type KeyboardEvent, type ReactNode, useState } from "react";
import type { FactoryRecord } from "#api";
import { useFactory } from "../server/factory.ts";
import { addressOf, goTo } from "../ui/address.ts";
import { useModal } from "../ui/modal.ts";
import { SECTIONS } from "./sections.ts";

const RUN_ID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/;
const MAX_SHOWN = 10;

interface Place {
  label: string;
  address: string;
  aside: ReactNode;
}

function placesFor(typed: string, factory: FactoryRecord | undefined): Place[] {
  const wanted = typed.trim().toLowerCase();
  const runId = RUN_ID.exec(wanted)?.[0];
  if (runId) return [{ label: runId, address: addressOf.run(runId), aside: "Run" }];
  const { pipelineNames = [], triggerNames = [] } = factory ?? {};
  const rank = ({ label }: Place): number => Number(!label.toLowerCase().startsWith(wanted));
  return [
    ...SECTIONS.map(({ label, address, key }) => ({ label, address, aside: <kbd>g {key}</kbd> })),
    ...pipelineNames.map((label) => ({ label, address: addressOf.pipeline(label), aside: "Pipeline" })),
    ...triggerNames.map((label) => ({ label, address: addressOf.trigger(label), aside: "Trigger" })),
  ]
    .filter(({ label }) => wanted.split(/\s+/).every((word) => label.toLowerCase().includes(word)))
    .sort((a, b) => rank(a) - rank(b))
    .slice(0, MAX_SHOWN);
}

export function Jump({ onClose }: { onClose: () => void }): ReactNode {
  const dialog = useModal();
  const [{ typed, chosen }, setState] = useState({ typed: "", chosen: 0 });
  const places = placesFor(typed, useFactory().data);

  function open(place: Place | undefined): void {
    if (!place) return;
    onClose();
    goTo(place.address);
  }

  function onKeyDown(event: KeyboardEvent): void {
    const step = { ArrowDown: 1, ArrowUp: places.length - 1, Enter: 0 }[event.key];
    if (step === undefined || places.length === 0) return;
    event.preventDefault();
    if (event.key === "Enter") open(places[chosen]);
    else setState({ typed, chosen: (chosen + step) % places.length });
  }

  return (
    <dialog
      ref={dialog}
      className="jump"
      aria-label="Jump to"
      onCancel={onClose}
      onClick={({ target, currentTarget }) => target === currentTarget && onClose()}
    >
      <input
        role="combobox"
        aria-label="A pipeline, a trigger or a run id"
        aria-expanded
        aria-controls="jump-places"
        aria-activedescendant={places[chosen] && `jump-place-${chosen}`}
        placeholder="A pipeline, a trigger or a run id"
        spellCheck={false}
        value={typed}
        onChange={({ target }) => setState({ typed: target.value, chosen: 0 })}
        onKeyDown={onKeyDown}
      />
      <ul id="jump-places" role="listbox" aria-label="Places">
        {places.map((place, index) => (
          <li
            key={place.address}
            id={`jump-place-${index}`}
            role="option"
            aria-selected={index === chosen}
            onClick={() => open(place)}
          >
            <bdi className="clipped">{place.label}</bdi>
            <span className="muted">{place.aside}</span>
          </li>
        ))}
      </ul>
      <p className="muted" role="status">
        {places.length === 0 ? (
          "Nothing has that name. For a run, paste its whole id."
        ) : (
          <>
            <kbd>↑</kbd> <kbd>↓</kbd> to choose, <kbd>Enter</kbd> to go. <kbd>/</kbd> or <kbd>Ctrl K</kbd>{" "}
            opens this.
          </>
        )}
      </p>
    </dialog>
  );
}
