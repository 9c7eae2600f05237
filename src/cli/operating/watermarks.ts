// `watermarks`.
import type { Watermark, WatermarkRequest } from "../../app/watermarks.ts";
import { toText } from "../../values/text.ts";
import type { FactoryOptions } from "../options.ts";
import { packageFile } from "../package-file.ts";
import { commandOn } from "../reports/next-steps.ts";
import { printWatermarks } from "../reports/watermarks.ts";
import { pathText } from "../reports/wording.ts";
import { stdout } from "../terminal.ts";
import { holding } from "./client.ts";
import { withConnection } from "./connection.ts";
import type { CommandTarget } from "./target.ts";

export async function showWatermarks(
  target: CommandTarget,
  request: WatermarkRequest,
  json = false,
): Promise<void> {
  const route = request.rewindTo === undefined ? ["queryWatermarks"] : ["watermarks", "rewind"];
  const { value } =
    "local" in target
      ? { value: await actLocally(target.local, request) }
      : await withConnection(target, ({ client }) =>
          client.post<{ value: Watermark[] }>(route, request).then(holding("value")),
        );
  if (json) stdout.json({ value });
  else printWatermarks(value);
}

/** Needs the database alone, so no run state is opened. */
async function actLocally(local: FactoryOptions, request: WatermarkRequest): Promise<Watermark[]> {
  const [{ loadForSql }, { actOnWatermarks }] = await Promise.all([
    import("../../app/sql.ts"),
    import("../../app/watermarks.ts"),
  ]);
  const installAdvice = (linkedService: string): string => {
    const script = pathText(packageFile("infra/watermarks.sql"));
    const values = Object.entries(request.parameters).flatMap(([name, value]) => [
      "--param",
      `${name}=${toText(value)}`,
    ]);
    return `Make them with:\n  ${commandOn({ local }, "sql", linkedService, script, ...values)}`;
  };
  return actOnWatermarks(loadForSql(local), request, { signal: new AbortController().signal, installAdvice });
}
