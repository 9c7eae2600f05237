// The names of the columns that a query's text shows it to return.
import { tokenize, type Token } from "../connectors/sql/batches.ts";
import { isPlainRead } from "../copy/tables/sql/text.ts";
import { isAmong } from "./expressions.ts";

/** Stands for what an `@{...}` will give. */
export const COMPUTED = "\0";
const OPENING = /^(?:SELECT|WITH|DECLARE|SET)$/;
const END_OF_LIST = /^(?:;|FROM|WHERE|GROUP|ORDER|UNION|EXCEPT|INTERSECT|OPTION|SELECT|DECLARE|SET|PRINT)$/;

/** Undefined unless the query shows them all. A column with no name is "". */
export function selectedColumns(sql: string): string[] | undefined {
  const names = selectList(sql)?.map(nameOf);
  // A repeated name is changed in the output.
  const isPlain = names?.every(
    (name, at) => name === "" || (name && !isAmong(name, names.slice(0, at).map(String))),
  );
  return isPlain && isPlainRead(sql) ? names?.map(String) : undefined;
}

function keywordOf(token: Token | undefined): string {
  return token?.kind === "word" || token?.kind === "symbol" ? token.text.toUpperCase() : "";
}

/** The items of the first SELECT that is in no brackets, less all that they have in brackets. */
function selectList(sql: string): Token[][] | undefined {
  let depth = 0;
  const tokens = [...tokenize(sql)].filter((token) => {
    if (keywordOf(token) === ")") depth--;
    return (keywordOf(token) === "(" ? depth++ : depth) === 0;
  });
  const words = tokens.map(keywordOf);
  const start = words.indexOf("SELECT");
  const hasOtherShape = words.includes("IF") || words.includes("FOR");
  if (start < 0 || !OPENING.test(words[0] ?? "") || hasOtherShape) return undefined;
  const items: Token[][] = [[]];
  for (const [at, token] of tokens.entries()) {
    if (at <= start) continue;
    if (END_OF_LIST.test(keywordOf(token)) && words[at - 1] !== "DISTINCT") break;
    if (keywordOf(token) === ",") items.push([]);
    else items.at(-1)?.push(token);
  }
  return items;
}

/** Undefined for `*`, for an assignment to a variable, and for what an expression may fill in. */
function nameOf(item: Token[]): string | undefined {
  const sign = item.findIndex((token) => /^(?:CASE|[-+*/%]?=)$/.test(keywordOf(token)));
  const isAssigned = sign > 0 && keywordOf(item[sign]) !== "CASE";
  const token = isAssigned ? item[sign - 1] : item.at(-1);
  const isOpen = keywordOf(token) === "*" || (isAssigned && token?.kind === "variable");
  if (!token || isOpen || item.some(({ kind, text }) => kind === "unclosed" || text.includes(COMPUTED)))
    return undefined;
  return /^(?:word|name|string)$/.test(token.kind) && keywordOf(token) !== "END" ? token.text : "";
}
