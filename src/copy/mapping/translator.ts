import type { Section } from "../../connectors/section.ts";
import type { Codec, ReadRequest, Shape } from "../../formats/format.ts";
import { lazy } from "../../formats/lazy.ts";
import type { Column, RowBatch, SkipRow } from "../../rows/batch.ts";
import type { AdditionalColumn } from "./additional-columns.ts";
import { looseName } from "./columns.ts";
import { readMapping, type Entry } from "./mapping.ts";
import { readRequest } from "./request.ts";
import { readConversionSettings, readTyping, type ConversionSettings, type Typing } from "./typing.ts";

const loadTranslation = lazy(() => import("./translate.ts"));

export interface End {
  shape: Shape;
  /** A legacy dataset's `structure`, which types its columns. Empty for a current one, whose schema only describes. */
  structure: readonly Section[];
}

export interface Ends {
  source: End;
  sink: End;
  /** These two follow the columns that are read, in this order. */
  partitionNames: readonly string[];
  additionalColumns: readonly AdditionalColumn[];
}

/** The rows of one source file or table, with their additional columns. */
export interface Input {
  address: string;
  batches: AsyncIterable<RowBatch>;
}

export interface Destination {
  /** A table's columns, as `TableSink.write` describes. */
  target?: readonly Column[];
  skipRow?: SkipRow;
  loadStoredForms?: Codec["loadStoredForms"];
}

/** A Copy's `translator`: which columns go where, and as what type. */
export interface Translator {
  request: ReadRequest;
  /** The rows for one sink file or table. Every batch has the names and types of the first. */
  translate(inputs: AsyncIterable<Input>, options: Destination): AsyncIterable<RowBatch>;
}

/** All that a translator says, before any file is seen. */
export interface Rules {
  mapping: readonly Entry[];
  request: ReadRequest;
  settings: ConversionSettings;
  shapes: Record<"source" | "sink", Shape>;
  /** By loose name. */
  structures: Record<"source" | "sink", ReadonlyMap<string, Typing>>;
  writesJsonAsText: boolean;
}

export function readTranslator(translator: Section, ends: Ends): Translator {
  const mapping = readMapping(translator, ends);
  const rules: Rules = {
    mapping,
    request: readRequest(translator, mapping, ends),
    settings: readConversionSettings(translator),
    shapes: { source: ends.source.shape, sink: ends.sink.shape },
    structures: { source: readStructure(ends.source), sink: readStructure(ends.sink) },
    writesJsonAsText: translator.boolean("mapComplexValuesToString") === true && mapping.length > 0,
  };
  return {
    request: rules.request,
    async *translate(inputs, options) {
      const { translate } = await loadTranslation();
      yield* translate(inputs, rules, options);
    },
  };
}

function readStructure({ structure }: End): Map<string, Typing> {
  return new Map(structure.map((column) => [looseName(column.text("name") ?? ""), readTyping(column)]));
}
