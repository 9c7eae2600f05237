import type { OpenFactory } from "../app/own-api.ts";
import type { Connections } from "../connectors/connections.ts";

/** What the routes act on. */
export interface Target extends OpenFactory {
  /** A host that serves the whole API gives these. The watermark routes need them. */
  connections?: () => Connections;
  /** Which stores it uses. A host that serves the monitor gives this. */
  mode?: "local" | "live" | "azure";
}
