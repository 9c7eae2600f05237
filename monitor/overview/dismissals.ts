// A failure that nobody will rerun can be put away, in this browser, until there is another like it.
import { useFactory } from "../server/factory.ts";
import { usePreference } from "../ui/preferences.ts";

/** How far some trouble had come. */
export interface Extent {
  count: number;
  latestMs: number;
}

interface Dismissals {
  isDismissed: (key: string, extent: Extent) => boolean;
  dismiss: (key: string, extent: Extent) => void;
  restoreAll: () => void;
}

export function useDismissals(): Dismissals {
  const [text, keep] = usePreference(`dismissed.${useFactory().data?.name}`);
  const dismissed = new Map(JSON.parse(text ?? "[]") as [string, Extent][]);
  return {
    isDismissed(key, { count, latestMs }) {
      const then = dismissed.get(key);
      return then !== undefined && count <= then.count && latestMs <= then.latestMs;
    },
    dismiss: (key, extent) => keep(JSON.stringify([...dismissed.set(key, extent)])),
    restoreAll: () => keep("[]"),
  };
}
