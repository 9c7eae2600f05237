import { type ReactNode, useRef, useState } from "react";
import { useChoices } from "./address.ts";

const PAUSE_MS = 200;

/** Puts `search` in the address once the typing pauses. */
export function SearchBox({ label }: { label: string }): ReactNode {
  const [{ search = "" }, choose] = useChoices();
  const [draft, setDraft] = useState<string>();
  const timer = useRef<number>(undefined);
  function commit(text: string): void {
    clearTimeout(timer.current);
    choose({ search: text, after: undefined }, { replace: true });
  }
  return (
    <input
      type="search"
      className="search-box"
      aria-label={label}
      placeholder={label}
      value={draft ?? search}
      onChange={({ target }) => {
        setDraft(target.value);
        clearTimeout(timer.current);
        timer.current = window.setTimeout(() => target.isConnected && commit(target.value), PAUSE_MS);
      }}
      onBlur={() => {
        if (draft !== undefined) commit(draft);
        setDraft(undefined);
      }}
    />
  );
}
