import { describe, expect, it } from "vitest";
import { bindArguments, convertTo, initialValue } from "../../src/definitions/arguments.ts";
import { resolveDataset, resolveLinkedService } from "../../src/definitions/resolve.ts";
import { Decimal } from "../../src/values/decimal.ts";
import { parseJson } from "../../src/values/json.ts";
import { factoryFromResources } from "../support/factory.ts";
import { dataset, linkedService } from "./samples.ts";

describe("convertTo", () => {
  it.each([
    ["Int", " 07 ", 7],
    ["Int", "9223372036854775807", 9223372036854775807n],
    ["Int", new Decimal("5.0"), 5],
    ["Float", "-.50", new Decimal("-0.50")],
    ["Float", "2.5E-04", new Decimal("2.5E-04")],
    ["Float", 3, 3],
    ["Bool", "True", true],
    ["Array", "[9007199254740993]", [9007199254740993n]],
    ["Object", '{"a": 1}', { a: 1 }],
    ["Object", [1], [1]],
    ["String", { a: [1] }, '{"a":[1]}'],
    ["SecureString", { type: "SecureString", value: "s" }, "s"],
    ["Array", null, null],
  ] as const)("gives %s from %o", (type, value, expected) => {
    expect(convertTo(type, value, "X")).toEqual(expected);
  });

  it.each([
    ["Int", "1.5"],
    ["Int", "9223372036854775808"],
    ["Int", ""],
    ["Int", true],
    ["Float", "1,5"],
    ["Float", "."],
    ["Bool", "yes"],
    ["Array", "a,b"],
    ["Array", "{}"],
    ["Object", "{"],
  ] as const)("refuses to make %s of %o", (type, value) => {
    expect(() => convertTo(type, value, "Parameter p")).toThrow(/^Parameter p has type/);
  });

  it("keeps a secure string out of its message", () => {
    expect(() => convertTo("Int", { type: "SecureString", value: "hunter2" }, "X")).toThrow(
      /got a secure string\.$/,
    );
  });
});

describe("bindArguments", () => {
  it("keys arguments by their declared names, and fills in the rest", () => {
    const declarations = [
      { name: "Count", type: "Int" },
      { name: "day", type: "String", defaultValue: "Monday" },
      { name: "toString", type: "String" },
      { name: "__proto__", type: "Int" },
    ] as const;
    const { values, undeclared } = bindArguments(
      "P",
      [...declarations],
      parseJson('{"count": "5", "__proto__": 1, "extra": 1}'),
    );
    expect(Object.entries(values)).toEqual([
      ["Count", 5],
      ["day", "Monday"],
      ["toString", null],
      ["__proto__", 1],
    ]);
    expect(undeclared).toEqual(["extra"]);
  });

  it("gives an argument only to its exact namesake, when there is one", () => {
    const declarations = ["id", "ID"].map((name) => ({ name, type: "Int" as const }));
    expect(bindArguments("P", declarations, { ID: 1 }).values).toEqual({ id: null, ID: 1 });
  });
});

it("starts a variable at its default, or empty", () => {
  const types = ["String", "Int", "Bool", "Array"] as const;
  expect(types.map((type) => initialValue({ name: "v", type }))).toEqual(["", 0, false, []]);
  expect(initialValue({ name: "v", type: "Int", defaultValue: 4 })).toBe(4);
});

describe("resolving", () => {
  const scope = { nowMs: 0, random: () => 0, pipeline: () => ({ RunId: "run" }) };
  const parameters = { file: { type: "string" }, stage: { type: "string", defaultValue: "dev" } };
  const factory = factoryFromResources({
    datasets: [
      dataset(
        "Files",
        "Lake",
        { folderPath: "@pipeline().RunId", fileName: { type: "Expression", value: "@dataset().FILE" } },
        {
          parameters,
          schema: [{ name: "@odata.id" }],
          linkedServiceName: { referenceName: "lake", parameters: { stage: "@toUpper(dataset().stage)" } },
        },
      ),
    ],
    linkedServices: [
      linkedService("Lake", { url: "https://@{linkedService().stage}.example" }, { parameters }),
      linkedService("Sql", { connectionString: "Password=hunter2;Database=@{linkedService().absent}" }),
    ],
  });

  it("passes arguments through a dataset to its linked service, and evaluates none twice", () => {
    expect(
      resolveDataset({ referenceName: "files", parameters: { file: "@x" } }, factory, scope),
    ).toMatchObject({
      name: "Files",
      typeProperties: { location: { folderPath: "run", fileName: "@x" } },
      schema: [{ name: "@odata.id" }],
      linkedService: {
        name: "Lake",
        type: "AzureBlobStorage",
        typeProperties: { url: "https://DEV.example" },
      },
    });
  });

  it("offers the nearest name", () => {
    expect(() => resolveDataset({ referenceName: "Filez" }, factory, scope)).toThrow('Did you mean "Files"?');
    expect(() => resolveDataset(undefined, factory, scope)).toThrow("A dataset is needed");
  });

  it("names the definition whose expression failed, without its secret", () => {
    const resolving = () => resolveLinkedService({ referenceName: "Sql" }, factory.linkedServices, scope);
    expect(resolving).toThrow(/^In linked service "Sql" \(linkedService\/Sql.json\)(?![^]*hunter2)/);
  });
});
