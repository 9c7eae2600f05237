import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";
import { expect, it } from "vitest";

const root = join(import.meta.dirname, "../..");
/** The calls that make a problem. Each takes a place, a code, a cause and a fix. */
const REPORTERS = /^(?:mistake|caution|report|.*\.error|.*\.warn)$/;

function codesIn(node: ts.Node): string[] {
  const isReport =
    ts.isCallExpression(node) && node.arguments.length > 2 && REPORTERS.test(node.expression.getText());
  const codes = isReport ? [...(node.arguments[1].getText().match(/(?<=")[A-Z][A-Za-z]+(?=")/g) ?? [])] : [];
  node.forEachChild((child) => void codes.push(...codesIn(child)));
  return codes;
}

it("the docs of validate and package have a line for each problem code, and for no other", () => {
  const inSource = readdirSync(join(root, "src"), { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(".ts"))
    .flatMap((file) =>
      codesIn(
        ts.createSourceFile(
          file,
          readFileSync(join(root, "src", file), "utf8"),
          ts.ScriptTarget.Latest,
          true,
        ),
      ),
    );
  const codesOn = (page: string): string[] =>
    readFileSync(join(root, "docs/reference", page), "utf8").match(/(?<=^\| `)[A-Z]\w+(?=`)/gm) ?? [];
  // That page also lists errors that are thrown, and not reported as problems.
  const ofPackage = codesOn("packaging.md").filter((code) => inSource.includes(code));
  expect([...new Set([...codesOn("validate.md"), ...ofPackage])].sort()).toEqual(
    [...new Set(inSource)].sort(),
  );
});
