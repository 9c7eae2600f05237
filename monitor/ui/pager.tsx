import type { ReactNode } from "react";
import { useChoices } from "./address.ts";

/** For a list that is newest first, whose page is the token `after` in the address. */
export function Pager({ older }: { older: string | undefined }): ReactNode {
  const [{ after }, choose] = useChoices();
  const button = (label: string, token?: string): ReactNode => (
    <button
      onClick={() => {
        choose({ after: token });
        scrollTo(0, 0);
      }}
    >
      {label}
    </button>
  );
  if (after === undefined && older === undefined) return null;
  return (
    <nav className="row pager" aria-label="Pages">
      {after && button("Newest")}
      {older && button("Older", older)}
    </nav>
  );
}
