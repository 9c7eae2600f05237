import { basename, join } from "node:path";
import { describe, expect, it } from "vitest";
import { blockersOf, validateFactory } from "../../src/checks/validate.ts";
import { Template } from "../../src/definitions/arm/template.ts";
import { loadFactory } from "../../src/definitions/load.ts";
import { factoryFromResources } from "../support/factory.ts";
import { blobTrigger, dataset, folderWith, linkedService, pipeline, wait } from "./samples.ts";

const child = (kind: string, { name, properties }: { name: string; properties: object }, more = {}) => ({
  name: `[concat(parameters('factoryName'), '/${name}')]`,
  type: `Microsoft.DataFactory/factories/${kind}`,
  properties,
  ...more,
});
const template = (resources: unknown, parameters = {}) => ({
  parameters: { factoryName: { type: "string" }, ...parameters },
  resources,
});
const values = (given: object) => ({
  parameters: Object.fromEntries(Object.entries(given).map(([name, value]) => [name, { value }])),
});
const load = (content: unknown) => loadFactory(folderWith({ "deploy.json": content }));
const withNote = (name: string, note: unknown) =>
  child("pipelines", pipeline(name, [wait("W")], { annotations: [note] }));

describe("template expressions", () => {
  const content = {
    parameters: { name: { type: "string", defaultValue: "[toLower('LAKE')]" }, unset: { type: "string" } },
    variables: {
      tiers: { raw: ["a", "b"] },
      loop: "[variables('loop')]",
      copy: [{ name: "days", count: 2, input: "[copyIndex('days', 1)]" }],
    },
    functions: [
      {
        namespace: "my",
        members: { twice: { parameters: [{ name: "n" }], output: { value: "[mul(parameters('n'), 2)]" } } },
      },
    ],
  };
  const evaluate = (value: string) => new Template(content, () => undefined).evaluate(value);

  it.each([
    ["[[dbo].[Orders]", "[dbo].[Orders]"],
    ["[dbo].[Orders]", "[dbo].[Orders]"],
    ["[draft] notes", "[draft] notes"],
    ["[ CONCAT( parameters('Name'), '''s ', 1 ) ]", "lake's 1"],
    ["[format('@{{{0}}}/{1}', 'x', variables('tiers').raw[1])]", "@{x}/b"],
    ["[concat(variables('days'), range(5, 2))]", [1, 2, 5, 6]],
    ["[if(and(true(), not(empty('x'))), my.twice(-4), parameters('unset'))]", -8],
    [
      "[union(json('{\"a\": {\"b\": 1}}'), createObject('a', createObject('c', null())))]",
      { a: { b: 1, c: null } },
    ],
    ["[createObject('a', parameters('unset'), 'b', 2).b]", 2],
    ["[tryGet(variables('tiers'), 'gold', 0)]", null],
    ["[join(split('a,b;c', createArray(',', ';')), '$&')]", "a$&b$&c"],
    ["[replace(substring(padLeft('7', 4, '0'), 1), '0', take(skip('xyz', 1), 1))]", "yy7"],
    ["[uri('https://host.example/a/b', 'c')]", "https://host.example/a/c"],
    [
      "[map(filter(range(0, 4), lambda('n', greater(lambdaVariables('n'), 1))), lambda('n', string(lambdaVariables('n'))))]",
      ["2", "3"],
    ],
    ["[coalesce(null(), 'given', resourceGroup().location)]", "given"],
    ["[reduce(range(1, 3), 0, lambda('s', 'n', add(lambdaVariables('s'), lambdaVariables('n'))))]", 6],
    [
      "[resourceId('s', 'g', 'Microsoft.Sql/servers/databases', 'a', 'b')]",
      "/subscriptions/s/resourceGroups/g/providers/Microsoft.Sql/servers/a/databases/b",
    ],
  ])("evaluates %s", (text, expected) => {
    expect(evaluate(text)).toEqual(expected);
  });

  it.each([
    ["[concat('a', parameters('unset'))]", "parameter", /unset/],
    ["[string(createArray(parameters('unset')))]", "parameter", /unset/],
    ["[resourceGroup().location]", "deployment", /resourceGroup/],
    ["[coalesce(parameters('unset'), 'given')]", "parameter", /unset/],
    ["[parameters('nane')]", "error", /Did you mean "name"/],
    ["[variables('loop')]", "error", /depends on itself/],
    ["[concat('a']", "error", /malformed/],
    ["[div(1, 0)]", "error", /div needs an integer/],
    ["[json('{hunter2')]", "error", /^The template function json cannot read its operand\.$/],
  ])("cannot know %s", (text, reason, detail) => {
    expect(evaluate(text)).toMatchObject({ reason, detail: expect.stringMatching(detail) });
  });
});

it("names the parameter whose default only a deployment knows", () => {
  const location = { type: "string", defaultValue: "[resourceGroup().location]" };
  const { unreadable } = load(template([withNote("P", "[toLower(parameters('location'))]")], { location }));
  expect(unreadable).toMatchObject([{ problems: [{ fix: expect.stringContaining('"location"') }] }]);
});

describe("an exported template", () => {
  const exported = template(
    [
      withNote("P", "[parameters('stage')]"),
      child("globalparameters", { name: "default", properties: { g: { type: "int", value: 1 } } }),
    ],
    { stage: { type: "string", defaultValue: "dev" } },
  );

  it("takes the parameter file beside it, unless given another", () => {
    const folder = folderWith({
      "ARMTemplateForFactory.json": `// Exported\n${JSON.stringify(exported)}`,
      "ARMTemplateParametersForFactory.json": values({ factoryName: "sales", stage: "test" }),
      "pipelines/build.yml": "",
      "prod.json": values({ STAGE: "prod" }),
    });
    const factory = loadFactory(folder);
    expect(factory).toMatchObject({ name: "sales", globalParameters: { g: 1 } });
    expect([...factory.pipelines]).toMatchObject([
      {
        name: "P",
        annotations: ["test"],
        place: { file: "ARMTemplateForFactory.json", path: "$.resources[0].properties" },
      },
    ]);
    const prod = loadFactory(join(folder, "ARMTemplateForFactory.json"), {
      parametersFile: join(folder, "prod.json"),
    });
    expect([prod.name, prod.pipelines.get("P")?.annotations]).toEqual([basename(folder), ["prod"]]);
  });

  it("reads global parameters that were published apart, and not the hidden file that macOS adds", () => {
    const folder = folderWith({
      "ARMTemplateForFactory.json": template([withNote("P", "")]),
      "globalParameters/._sales_GlobalParameters.json": "\0\u0005",
      "globalParameters/sales_GlobalParameters.json": { g: { type: "bool", value: true } },
    });
    expect(loadFactory(folder).globalParameters).toEqual({ g: true });
  });

  it.each([
    [{ "a.json": exported, "a.parameters.json": values({ stag: "x" }) }, /Change it to "stage"/],
    [{ "a.json": exported, "a.parameters.json": { parameters: { stage: "x" } } }, /has no "value"/],
    [{ "a.json": exported, "b.json": exported }, /several templates: a.json, b.json/],
    [{ "a.json": '{"resources": [' }, /Line 1, column 16/],
    [{ "a.json": template([{ type: "Microsoft.Web/sites", name: "site" }]) }, /deploys no pipeline/],
  ])("is refused when it or its parameters cannot be used (%#)", (files, message) => {
    expect(() => loadFactory(folderWith(files))).toThrow(message);
  });

  it("finds resources inside a workspace, a loop and a module, where their condition holds", () => {
    const module = (content: object, parameters = {}) => ({
      type: "Microsoft.Resources/deployments",
      properties: { expressionEvaluationOptions: { scope: "inner" }, parameters, template: content },
    });
    const factory = load(
      template({
        workspace: {
          type: "Microsoft.Synapse/workspaces",
          name: "ws",
          resources: [{ type: "pipelines", ...pipeline("Nested", []) }],
        },
        loop: {
          ...withNote("", ""),
          name: "[format('ws/Copy{0}', copyIndex(1))]",
          copy: { name: "each", count: 2 },
        },
        off: { ...withNote("Off", ""), condition: "[equals(1, 2)]" },
        core: module({ outputs: { note: { value: "[toUpper('core')]" } } }),
        app: module(template([withNote("InModule", "[parameters('note')]")], { note: { type: "string" } }), {
          note: { value: "[reference('core').outputs.note.value]" },
        }),
      }),
    );
    expect([factory.name, ...factory.pipelines.names()]).toEqual([
      "ws",
      "Nested",
      "Copy1",
      "Copy2",
      "InModule",
    ]);
    expect(factory.pipelines.get("InModule")?.annotations).toEqual(["CORE"]);
  });
});

describe("a value that the template does not give", () => {
  it("names a linked service after its parameter", () => {
    const written = dataset("Files", "[parameters('Lake')]", { type: "AzureBlobFSLocation" });
    const factory = load(template([child("datasets", written)], { Lake: { type: "string" } }));
    expect([...factory.linkedServices]).toMatchObject([{ name: "Lake", type: "AzureBlobFS" }]);
    expect(validateFactory(factory).problems).toEqual([]);
  });

  it("is left out of a linked service", () => {
    const settings = {
      url: "[parameters('url')]",
      accountKey: { type: "SecureString", value: "[parameters('key')]" },
      kept: 1,
    };
    const parameters = { url: { type: "string" }, key: { type: "secureString" } };
    const factory = load(template([child("linkedServices", linkedService("Lake", settings))], parameters));
    expect(factory.linkedServices.get("Lake")?.typeProperties).toEqual({ kept: 1 });
    expect(factory.problems).toMatchObject([
      { code: "UnsetParameter", message: expect.stringContaining('"url"') },
    ]);
  });

  it("leaves a trigger's storage account known", () => {
    const scope = "[resourceId('Microsoft.Storage/storageAccounts', 'inbox')]";
    const factory = load(template([child("triggers", blobTrigger("T", "P", {}, scope))]));
    expect(factory.triggers.get("T")).toMatchObject({ account: "inbox" });
  });

  it("keeps a pipeline from running, and only that one", () => {
    const notes = {
      A: "[parameters('folder')]",
      B: "[subscription().id]",
      C: "[variables('absent')]",
      D: "",
    };
    const factory = load(
      template(
        Object.entries(notes).map(([name, note]) => withNote(name, note)),
        { folder: { type: "string" } },
      ),
    );
    expect(validateFactory(factory).pipelines).toEqual([
      { name: "A", runnable: false, missing: ["parameter:folder"] },
      { name: "B", runnable: false, missing: ["setting:subscription()"] },
      { name: "C", runnable: false, missing: [] },
      { name: "D", runnable: true, missing: [] },
    ]);
    expect(
      Object.keys(notes).map((name) => blockersOf(factory, "pipeline", name).map(({ code }) => code)),
    ).toEqual([["UnsetParameter"], ["Unsupported"], ["InvalidTemplate"], []]);
  });
});

it("names the template when it is given the parameter file", () => {
  const folder = folderWith({
    "ARMTemplateForFactory.json": { resources: [] },
    "ARMTemplateParametersForFactory.json": { contentVersion: "1.0.0.0", parameters: {} },
  });
  expect(() => loadFactory(join(folder, "ARMTemplateParametersForFactory.json"))).toThrow(
    /parameter file.*ARMTemplateForFactory\.json/,
  );
});

it.each([
  [{ type: "HdfsSource" }, "Hdfs"],
  [{ type: "BinarySource", storeSettings: { type: "SftpReadSettings" } }, "Sftp"],
  [{ type: "FileSystemSource" }, "FileServer"],
])("infers the store of a FileShare dataset from the source %j", (source, type) => {
  const find = { name: "Find", type: "Lookup", typeProperties: { source, dataset: { referenceName: "D" } } };
  const factory = factoryFromResources({
    pipelines: [{ name: "P", activities: [find] }],
    datasets: [{ name: "D", type: "FileShare", linkedServiceName: { referenceName: "S" } }],
    settings: { linkedServices: { S: { folder: "." } } },
  });
  expect(factory.linkedServices.get("S")?.type).toBe(type);
});
