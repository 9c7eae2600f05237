import { excel } from "../../src/formats/excel/format.ts";
import type { InputFile, ReadRequest } from "../../src/formats/format.ts";
import { valueAt } from "../../src/rows/batch.ts";
import { inputFile, section, zipOf } from "./compression-files.ts";

const RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";

export interface Contents {
  /** The inside of each `<si>`. */
  strings?: string[];
  /** Style n + 1 has the nth: a built-in format's id, or a code. */
  formats?: (number | string)[];
  /** Elements of the workbook part, besides its sheets. */
  options?: string;
  /** Changes each part's text before it is packed. */
  edit?: (xml: string, path: string) => string | Buffer;
}

/** A workbook from the XML of each sheet's rows, for shapes that no one writer makes. */
export function workbookOf(sheets: string | Record<string, string>, contents: Contents = {}): Buffer {
  const { strings = [], formats = [], options = "", edit = (xml) => xml } = contents;
  const named = Object.entries(typeof sheets === "string" ? { Data: sheets } : sheets);
  const link = ([type, target]: string[], n: number) =>
    `<Relationship Id="r${n}" Type="${RELATIONSHIPS}/${type}" Target="${target}"/>`;
  const links = (...all: string[][]) => `<Relationships>${all.map(link).join("")}</Relationships>`;
  const listed = named.map(([name], n) => `<sheet name="${name}" r:id="r${n}"/>`);
  const codes = formats.map((code, n) =>
    typeof code === "string" ? `<numFmt numFmtId="${164 + n}" formatCode='${code}'/>` : "",
  );
  const styles = formats.map((code, n) => `<xf numFmtId="${typeof code === "string" ? 164 + n : code}"/>`);
  const parts = {
    "_rels/.rels": links(["officeDocument", "xl/workbook.xml"]),
    "xl/workbook.xml": `<workbook>${options}<sheets>${listed.join("")}</sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": links(
      ...named.map((_, n) => ["worksheet", `worksheets/sheet${n}.xml`]),
      ["sharedStrings", "/xl/SharedStrings.xml"],
      ["styles", "styles.xml"],
    ),
    "xl/sharedStrings.xml": `<sst>${strings.map((item) => `<si>${item}</si>`).join("")}</sst>`,
    "xl/styles.xml":
      `<styleSheet><numFmts>${codes.join("")}</numFmts><cellStyleXfs><xf numFmtId="14"/></cellStyleXfs>` +
      `<cellXfs><xf numFmtId="0"/>${styles.join("")}</cellXfs>` +
      `<dxfs><dxf><numFmt numFmtId="164" formatCode="0"/></dxf></dxfs></styleSheet>`,
    ...Object.fromEntries(
      named.map(([, rows], n) => [
        `xl/worksheets/sheet${n}.xml`,
        `<?xml version="1.0"?><worksheet><dimension ref="A1"/><sheetData>${rows}</sheetData></worksheet>`,
      ]),
    ),
  };
  return zipOf(Object.entries(parts).map(([name, xml]) => ({ name, content: edit(xml, name) })));
}

/** Rows from A1 with no `r` attributes. Null is a cell that only has formatting. */
export function grid(...rows: (string | number | null)[][]): string {
  const cell = (value: string | number | null) =>
    typeof value === "string"
      ? `<c t="inlineStr"><is><t>${value}</t></is></c>`
      : `<c s="0">${value === null ? "" : `<v>${value}</v>`}</c>`;
  return rows.map((row) => `<row>${row.map(cell).join("")}</row>`).join("");
}

export async function readSheet(
  workbook: Buffer,
  settings: object = {},
  { skipRow, ...request }: ReadRequest & Pick<InputFile, "skipRow"> = {},
) {
  const dataset = section("sheetName" in settings ? settings : { sheetIndex: 0, ...settings });
  const codec = excel.configure({
    dataset,
    user: section({}),
    isLegacy: false,
    role: "source",
    declaredColumns: [],
  });
  const file = inputFile(workbook, "in.xlsx");
  const table = { names: [] as string[], rows: [] as (string | null)[][], places: [] as string[] };
  for await (const batch of codec.read({ ...file, skipRow }, request)) {
    table.names = batch.columns.map(({ name }) => name);
    for (let row = 0; row < batch.rowCount; row++) {
      table.rows.push(batch.columns.map((column) => valueAt(batch, row, column)));
      table.places.push(batch.placeOf(row));
    }
  }
  return { ...table, warnings: file.warnings };
}
