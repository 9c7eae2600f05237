import { addressOf, useChoices } from "../ui/address.ts";

/** Where on a run's page the user is. Each part implies what it can of those before it. */
export type Place = {
  /** An iteration. */
  frame?: string;
  level?: string;
  activity?: string;
  /** From 1. The latest if absent. */
  attempt?: string;
  /** These two choose a page of iterations. */
  status?: string;
  from?: string;
};

/** Gives the addresses of places in a run, with the chart that is chosen now. */
export function usePlaces(runId: string): (place: Place) => string {
  const [{ view }] = useChoices();
  return (place) => addressOf.run(runId, { view, ...place });
}
