import { convertTo, initialValue } from "../definitions/arguments.ts";
import { Catalog } from "../definitions/catalog.ts";
import type { Declaration } from "../definitions/model.ts";
import { MAX_RESULT_LENGTH } from "../expressions/limits.ts";
import { UserError } from "../values/errors.ts";
import { stringifyJson } from "../values/json.ts";
import { didYouMean } from "../values/nearest-name.ts";
import type { Value } from "../values/value.ts";
import type { StoredVariable } from "./model.ts";
import { appendedKey, variableKey } from "./record-keys.ts";

interface Variable extends Declaration, StoredVariable {
  position: number;
  /** Nobody else holds the array, so appending may change it in place. */
  ownsArray: boolean;
  /** The length of the items appended since it was last set, as JSON. */
  appendedChars: number;
}

interface VariableChange {
  key: string;
  record: StoredVariable;
}

/** A run's variables. An append is stored as its one item, so that a long list costs no more per item. */
export class Variables {
  readonly #variables: Catalog<Variable>;

  constructor(declarations: Declaration[], stored: VariableChange[]) {
    const variables = declarations.map((declaration, position): Variable => {
      const value = initialValue(declaration);
      return { ...declaration, position, sequence: 0, value, ownsArray: false, appendedChars: 0 };
    });
    this.#variables = new Catalog(variables);
    for (const { key, record } of stored) {
      const [, position, appendedAt] = key.split("|");
      const variable = variables[Number(position)];
      if (!variable) continue;
      // A variable's own key sorts before its appends, so those that a later set replaced are known here.
      if (appendedAt === undefined) assign(variable, record);
      else if (record.sequence > variable.sequence) push(variable, record);
    }
  }

  read(name: string): StoredVariable {
    const variable = this.#find(name);
    variable.ownsArray = false;
    return variable;
  }

  set(name: string, given: StoredVariable): VariableChange {
    const variable = this.#find(name);
    const record = {
      ...given,
      value: convertTo(variable.type, given.value, `The variable "${variable.name}"`),
    };
    assign(variable, record);
    return { key: variableKey(variable.position), record };
  }

  append(name: string, record: StoredVariable): VariableChange {
    const variable = this.#find(name);
    if (variable.type !== "Array") {
      throw new UserError(
        "InvalidVariableOperation",
        `The variable "${variable.name}" has type ${variable.type}; only an Array can be appended to.`,
      );
    }
    push(variable, record);
    return { key: appendedKey(variable.position, record.sequence), record };
  }

  #find(name: string): Variable {
    const variable = this.#variables.get(name);
    if (variable) return variable;
    const hint = didYouMean(name, this.#variables.names());
    throw new UserError("UnknownVariable", `The pipeline declares no variable named "${name}".${hint}`);
  }
}

function assign(variable: Variable, { sequence, value, secure }: StoredVariable): void {
  Object.assign(variable, { sequence, value, secure, ownsArray: false, appendedChars: 0 });
}

function push(variable: Variable, item: StoredVariable): void {
  const appendedChars = variable.appendedChars + stringifyJson(item.value).length;
  if (appendedChars > MAX_RESULT_LENGTH) {
    throw new UserError(
      "LimitExceeded",
      `The items appended to "${variable.name}" pass the limit of ${MAX_RESULT_LENGTH.toLocaleString("en-US")} characters.`,
    );
  }
  const current: Value[] = Array.isArray(variable.value) ? variable.value : [];
  const items = variable.ownsArray ? current : [...current];
  items.push(item.value);
  const secure = variable.secure || item.secure;
  Object.assign(variable, { value: items, secure, ownsArray: true, appendedChars });
}
