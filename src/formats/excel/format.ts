import type { Section } from "../../connectors/section.ts";
import { UserError } from "../../values/errors.ts";
import { quote } from "../../values/text.ts";
import type { Format } from "../format.ts";
import { lazy } from "../lazy.ts";
import { parseRange, type CellRange } from "./references.ts";

const NOT_A_SINK = "An Excel dataset can be read, but not written.";

const loadReader = lazy(() => import("./table.ts"));

export interface SheetSettings {
  /** A name, or a position from 0. */
  sheet: string | number;
  range: CellRange | undefined;
  hasHeader: boolean;
  nullValue: string;
}

export const excel: Format = {
  type: "Excel",
  keys: ["sheetName", "sheetIndex", "range", "firstRowAsHeader", "nullValue"],
  configure({ dataset, role }) {
    if (role === "sink") dataset.mistake("", NOT_A_SINK, "Write DelimitedText, which Excel opens.");
    const settings: SheetSettings = {
      sheet: readSheet(dataset),
      range: readRange(dataset),
      hasHeader: dataset.boolean("firstRowAsHeader") ?? false,
      nullValue: dataset.text("nullValue") ?? "",
    };
    return {
      shape: "text",
      layout: "Excel",
      extension: ".xlsx",
      memoryMb: 300,
      async *read(file, request) {
        const { readTable } = await loadReader();
        yield* readTable(file, settings, request);
      },
      write() {
        throw new UserError("InvalidSetting", NOT_A_SINK);
      },
    };
  },
};

function readSheet(dataset: Section): string | number {
  const name = dataset.text("sheetName") || undefined;
  const index = dataset.integer("sheetIndex");
  const mayBeGiven = (key: string): boolean => dataset.isDynamic(key) || (dataset.value(key) ?? "") !== "";
  if (name !== undefined && index !== undefined) {
    dataset.mistake("sheetIndex", "Both sheetName and sheetIndex are set.", "Remove one of them.");
  } else if (!mayBeGiven("sheetName") && !mayBeGiven("sheetIndex")) {
    const fix = "Give sheetName, or sheetIndex, which is 0 for the first sheet.";
    dataset.mistake("sheetName", "The dataset names no sheet.", fix);
  }
  return name ?? index ?? 0;
}

function readRange(dataset: Section): CellRange | undefined {
  const text = dataset.text("range")?.trim();
  if (!text) return undefined;
  const fix = "Give the first cell, such as A3, or the top left and bottom right ones, such as A3:H5.";
  return parseRange(text) ?? dataset.mistake("range", `range is ${quote(text)}.`, fix);
}
