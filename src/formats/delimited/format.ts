import { fromUtf8 } from "../encoding.ts";
import type { Format } from "../format.ts";
import { lazy } from "../lazy.ts";
import { write } from "../writing/write.ts";
import { readDialect } from "./dialect.ts";

const loadReader = lazy(() => import("./reader.ts"));

export const delimitedText: Format = {
  type: "DelimitedText",
  legacyType: "TextFormat",
  keys: `columnDelimiter rowDelimiter quoteChar escapeChar nullValue firstRowAsHeader encodingName skipLineCount
    quoteAllText fileExtension`.split(/\s+/),
  configure(settings) {
    const { dataset, user, isLegacy, declaredColumns } = settings;
    const dialect = readDialect(settings);
    const own = user.section("formatSettings");
    const skipLineCount =
      own.integer("skipLineCount") ??
      dataset.integer("skipLineCount") ??
      user.integer("skipHeaderLineCount") ??
      0;
    const quotesAll = own.boolean("quoteAllText") ?? true;
    if (!quotesAll) {
      const message = "ADF's Copy refuses quoteAllText: false, so this will not port back.";
      own.caution(
        "quoteAllText",
        message,
        'For a file with no quotes in ADF, set the dataset\'s quoteChar to "".',
      );
    }
    const extension = own.text("fileExtension") ?? ".txt";
    const reading = {
      dialect,
      skipLineCount,
      positionalNames: isLegacy ? declaredColumns : [],
      expectsOneColumn: declaredColumns.length === 1,
    };
    return {
      shape: "text",
      memoryMb: 24,
      layout: JSON.stringify(["DelimitedText", dialect]),
      extension: extension === "" || extension.startsWith(".") ? extension : `.${extension}`,
      async *read(file) {
        const { readRows } = await loadReader();
        yield* readRows(file, reading);
      },
      write(batches, address, isLarge) {
        const chunks = write(
          batches,
          { writer: "delimited", settings: { dialect, quotesAll }, address },
          isLarge,
        );
        return fromUtf8(chunks, dialect.encoding, address);
      },
    };
  },
};
