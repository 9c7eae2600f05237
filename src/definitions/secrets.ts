import { inspectExpression } from "../expressions/inspect.ts";
import type { Value, ValueObject } from "../values/value.ts";
import { isSecureString } from "./arguments.ts";
import type { PathStep } from "./problems.ts";
import { walk } from "./walk.ts";

const SECRET_KEY_PARTS = [
  "password|passPhrase|client_?secret|secretAccessKey|privateKeyContent|embeddedCertData|^pfx|^authorization",
  "(?:access|api|sas|security|session|refresh)[_-]?token",
  "(?:account|servicePrincipal|functions?|api|subscription)[_-]?key",
];
const SECRET_KEY = new RegExp(`(?:${SECRET_KEY_PARTS.join("|")})$`, "i");
const SECRET_IN_TEXT =
  /(?:^|[;&?']) ?(?:(?:password|pwd|AccountKey|SharedAccessKey|client_secret) ?= ?"?([^;&'"\s]+)|(?:sig|code)=([^;&'"\s]{20,}))/gi;
/** A member of JSON text, or a line of headers. */
const NAMED_IN_TEXT = /"([\w-]{1,64})" ?: ?"([^"'\n]+)|^([\w-]{1,64}): ?(?:Bearer |Basic )?(.*)/gm;

interface InlineSecret {
  steps: PathStep[];
  /** The text that holds the secret. Never show it. */
  text: string;
  /** The secrets alone, without the address or connection string around them. */
  parts: string[];
}

/** Secrets written into a definition: secure strings, password-like settings, and keys in connection strings. */
export function inlineSecretsIn(value: Value): InlineSecret[] {
  const found: InlineSecret[] = [];
  const secureParents = new Set<string>();
  walk(value, (item, steps) => {
    if (typeof item === "object" && isSecureString(item)) secureParents.add(steps.join("/"));
    if (typeof item !== "string") return;
    const isWrapped = steps.at(-1) === "value";
    const key = String(steps.at(isWrapped ? -2 : -1) ?? "");
    const isSecure = isWrapped && secureParents.size > 0 && secureParents.has(steps.slice(0, -1).join("/"));
    // ADF marks whole connection strings and URLs secure, whether or not a password is in them.
    const isMarked = SECRET_KEY.test(key) || (isSecure && !/connectionString$|ur[il]$/i.test(key));
    if (!isMarked && !/[=:]/.test(item)) return;
    const candidates = isMarked ? [item] : candidatesIn(item);
    if (candidates.some((candidate) => isSecretIn(item, candidate)))
      found.push({ steps: [...steps], text: item, parts: candidates });
  });
  return found;
}

function candidatesIn(text: string): string[] {
  const found = [...text.matchAll(SECRET_IN_TEXT)].map(
    ([, setting, signature]) => setting ?? signature ?? "",
  );
  for (const [, member, value, header, rest] of text.matchAll(NAMED_IN_TEXT))
    if (SECRET_KEY.test(member ?? header ?? "")) found.push(value ?? rest ?? "");
  return found;
}

const secretNames = new WeakMap<ValueObject, string[]>();

/** ADF has no secure global parameter, so one counts as secret by its name or content. Each expression may ask. */
export function secretGlobals(globalParameters: ValueObject): string[] {
  const names =
    secretNames.get(globalParameters) ??
    inlineSecretsIn(globalParameters).map(({ steps }) => String(steps[0]));
  secretNames.set(globalParameters, names);
  return names;
}

export function holdsInlineSecret(value: Value): boolean {
  return inlineSecretsIn(value).length > 0;
}

/** Blank, ADF's own mask, or a `<placeholder>`. */
export function isPlaceholder(text: string): boolean {
  return /^(?:\s*$|\*+$|<)/.test(text);
}

/** A password can look like the start of an expression, so only one that parses is taken for one. */
function isSecretIn(text: string, candidate: string): boolean {
  if (!/^@|@\{/.test(candidate)) return !isPlaceholder(candidate);
  const { error, calls } = inspectExpression(text);
  return error !== undefined || calls.length === 0;
}
