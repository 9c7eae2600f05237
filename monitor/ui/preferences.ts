import { useSyncExternalStore } from "react";

interface Preferences {
  theme: "light" | "dark";
  zone: "UTC" | "local";
  /** JSON, for each factory. */
  [dismissed: `dismissed.${string}`]: string;
}

function subscribe(onChange: () => void): () => void {
  addEventListener("storage", onChange);
  return () => removeEventListener("storage", onChange);
}

/** Kept in this browser. Null until the user chooses. */
export function usePreference<Name extends keyof Preferences>(
  name: Name,
): [Preferences[Name] | null, (value: Preferences[Name]) => void] {
  const key = `millrace.${name}`;
  return [
    useSyncExternalStore(subscribe, () => localStorage.getItem(key) as Preferences[Name] | null),
    (value) => {
      localStorage.setItem(key, value);
      // Only other tabs are told by the browser.
      dispatchEvent(new StorageEvent("storage", { key }));
    },
  ];
}
