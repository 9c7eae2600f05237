// Definitions as Millrace has read them, in ADF's shape, with whatever may be a secret masked.
import { HARMLESS_HEADER } from "../connectors/http/client.ts";
import { isSecureString } from "../definitions/arguments.ts";
import { asList, asObject } from "../definitions/fields.ts";
import type {
  Activity,
  Dataset,
  Declaration,
  Factory,
  LinkedService,
  Pipeline,
  Reference,
} from "../definitions/model.ts";
import { inlineSecretsIn } from "../definitions/secrets.ts";
import { mapMembers } from "../definitions/walk.ts";
import { MASK } from "../pipelines/redaction.ts";
import { dig, isObject, type Value, type ValueObject } from "../values/value.ts";

/** A connector that Millrace lacks has secrets that it cannot know, so this errs towards hiding. */
const GUARDED_KEY = /connectionString|credential$|secret$|token$|key$|^sasUri$|^pwd$/i;
const HEADERS_KEY = /headers$/i;
/** A user name and password, or a query. */
const PRIVATE_URL = /:\/\/[^/\s]*@|\?[^=\s]+=/;

export class ShownDefinitions {
  /** An argument for a parameter of such a name is masked, whichever resource it goes to. */
  readonly #secureNames: Set<string>;

  constructor({ pipelines, datasets, linkedServices }: Factory) {
    const declared = [...pipelines, ...datasets, ...linkedServices].flatMap(({ parameters }) => parameters);
    this.#secureNames = new Set(
      declared.flatMap(({ name, type }) => (type === "SecureString" ? name.toLowerCase() : [])),
    );
  }

  pipeline({ activities, parameters, variables, concurrency, runDimensions, annotations }: Pipeline): object {
    return {
      activities: activities.map((activity) => this.#activity(activity)),
      parameters: this.#declarations(parameters),
      variables: this.#declarations(variables),
      concurrency,
      runDimensions,
      annotations,
    };
  }

  dataset(dataset: Dataset): object {
    const linkedServiceName = this.#reference(dataset.linkedService, "LinkedServiceReference");
    return { ...this.#typed(dataset), linkedServiceName, schema: dataset.schema };
  }

  linkedService(service: LinkedService): object {
    const { connectVia: referenceName } = service;
    return {
      ...this.#typed(service),
      connectVia: referenceName && { referenceName, type: "IntegrationRuntimeReference" },
    };
  }

  #typed({ type, parameters, typeProperties }: Dataset | LinkedService): object {
    return { type, parameters: this.#declarations(parameters), typeProperties: this.masked(typeProperties) };
  }

  #activity(activity: Activity): ValueObject {
    const { name, type, policy, inputs, outputs, linkedService, inactiveAs, userProperties } = activity;
    const hide = (value: Value): Value => (policy.secureInput ? maskTexts(value) : this.masked(value));
    const refer = (reference: Reference, kind: string): Value =>
      this.#reference({ ...reference, parameters: asObject(hide(reference.parameters)) }, kind);
    const typeProperties = { ...asObject(hide(activity.typeProperties)) };
    for (const [branch, children] of Object.entries(activity.branches)) {
      const activities = children.map((child) => this.#activity(child));
      const [key = branch, position] = branch.split(".");
      // Masking has made a copy, so a Switch's case can be added to.
      if (position === undefined) typeProperties[key] = activities;
      else asObject(asList(dig(typeProperties, key))[Number(position)]).activities = activities;
    }
    return {
      name,
      type,
      dependsOn: activity.dependsOn.map(({ activity, conditions }) => ({
        activity,
        dependencyConditions: conditions,
      })),
      policy: { ...policy },
      userProperties: userProperties.map(({ name, value }) => ({ name, value: hide(value) })),
      typeProperties,
      ...(inputs.length > 0 && { inputs: inputs.map((input) => refer(input, "DatasetReference")) }),
      ...(outputs.length > 0 && { outputs: outputs.map((output) => refer(output, "DatasetReference")) }),
      ...(linkedService && { linkedServiceName: refer(linkedService, "LinkedServiceReference") }),
      ...(inactiveAs && { state: "Inactive", onInactiveMarkAs: inactiveAs }),
    };
  }

  #reference({ name, parameters }: Reference, type: string): Value {
    return { referenceName: name, type, parameters: this.masked(parameters) };
  }

  #declarations(declarations: Declaration[]): object {
    return Object.fromEntries(
      declarations.map(({ name, type, defaultValue }) => [
        name,
        { type, defaultValue: defaultValue === undefined ? undefined : this.masked(defaultValue, name) },
      ]),
    );
  }

  masked(value: Value, key = ""): Value {
    if (dig(value, "type") === "AzureKeyVaultSecret") return value;
    if (isSecureString(value) || GUARDED_KEY.test(key) || this.#secureNames.has(key.toLowerCase()))
      return maskTexts(value);
    if (HEADERS_KEY.test(key)) {
      const isNamed = isObject(value);
      return isNamed
        ? mapMembers(value, (one, name) => (HARMLESS_HEADER.test(`${name}`) ? one : maskTexts(one)))
        : maskTexts(value);
    }
    if (typeof value !== "string") {
      // An expression's text belongs to the setting that holds it.
      return mapMembers(value, (member, name) => this.masked(member, name === "value" ? key : `${name}`));
    }
    return PRIVATE_URL.test(value) || inlineSecretsIn({ [key]: value }).length > 0 ? MASK : value;
  }
}

/** Keeps the shape, and what names a kind, a resource or a vault's secret. */
function maskTexts(value: Value): Value {
  if (dig(value, "type") === "AzureKeyVaultSecret" || value === null || typeof value === "boolean")
    return value;
  if (!isObject(value) && !Array.isArray(value)) return MASK;
  return mapMembers(value, (member, key) =>
    key === "type" || key === "referenceName" ? member : maskTexts(member),
  );
}
