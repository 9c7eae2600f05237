// The whole address stands after the "#", so that a host has only one page to serve.
import { useSyncExternalStore } from "react";
import { queryString, route } from "../server/client.ts";

type Choices = Record<string, string | undefined>;

export const addressOf = {
  runs: (choices: Choices = {}): string => `/runs${queryString(choices)}`,
  run: (runId: string, choices: Choices = {}): string => route`/runs/${runId}` + queryString(choices),
  pipeline: (name: string, choices: Choices = {}): string => route`/pipelines/${name}` + queryString(choices),
  trigger: (name: string, choices: Choices = {}): string => route`/triggers/${name}` + queryString(choices),
};

function subscribe(onChange: () => void): () => void {
  addEventListener("hashchange", onChange);
  return () => removeEventListener("hashchange", onChange);
}

const currentPath = (): string => location.hash.slice(1).replace(/\?.*/, "") || "/";
const currentSearch = (): string => location.hash.replace(/^[^?]*/, "");

export function goTo(address: string, { replace = false } = {}): void {
  const left = currentPath();
  if (replace) location.replace(`#${address}`);
  else location.hash = address;
  if (currentPath() !== left) scrollTo(0, 0);
}

const useSearch = (): string => useSyncExternalStore(subscribe, currentSearch);
// The router decodes a path by half before it matches it, which loses the difference between "%2F" and "/".
// Escaping it once more undoes that, and `DecodingPattern` then decodes each parameter whole.
const usePath = (): [string, typeof goTo] => [
  useSyncExternalStore(subscribe, currentPath).replaceAll("%", "%25"),
  goTo,
];

class DecodingPattern extends RegExp {
  override exec(path: string): RegExpExecArray | null {
    try {
      return (super.exec(path)?.map(decodeURIComponent) as RegExpExecArray | undefined) ?? null;
    } catch {
      // A stray "%" names nothing.
      return null;
    }
  }
}

function parser(template: string): { pattern: RegExp; keys: string[] } {
  if (template === "*") return { pattern: /^/, keys: [] };
  return {
    pattern: new DecodingPattern(`^${template.replace(/:\w+/g, "([^/]+)")}/?$`),
    keys: template.match(/(?<=:)\w+/g) ?? [],
  };
}

/** A route's parameters arrive decoded. */
export const hashRouting = {
  parser,
  hook: usePath,
  searchHook: useSearch,
  hrefs: (path: string): string => `#${path}`,
};

/** Filters, tabs and selections live in the address, so that every view can be linked to. */
export function useChoices(): [Choices, (changes: Choices, how?: { replace: boolean }) => void] {
  const read = (search: string): Choices => Object.fromEntries(new URLSearchParams(search));
  return [
    read(useSearch()),
    (changes, how) => goTo(currentPath() + queryString({ ...read(currentSearch()), ...changes }), how),
  ];
}
