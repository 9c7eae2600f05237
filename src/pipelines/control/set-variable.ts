import { convertTo, tryConvert } from "../../definitions/arguments.ts";
import { asBoolean, asKeyword } from "../../definitions/fields.ts";
import { caution, type Finding } from "../../definitions/findings.ts";
import type { Activity, Pipeline } from "../../definitions/model.ts";
import { literal } from "../../expressions/evaluate.ts";
import { toText, typeName } from "../../values/text.ts";
import { dig, isObject, type Value, type ValueObject } from "../../values/value.ts";
import { type Control, type ControlContext, succeed } from "./control.ts";
import { declaredVariable, placeOf, requireVariable, variableNameOf, wrongType } from "./properties.ts";

export const setVariable: Control = {
  type: "SetVariable",
  summary: "Sets a variable, or the value that the pipeline returns to its caller.",
  properties: { variableName: null, value: null, setSystemVariable: null },
  inspect: (activity, pipeline) =>
    setsReturnValue(activity)
      ? []
      : [...requireVariable(activity, pipeline), ...checkValue(activity, pipeline)],
  start(context) {
    const { activity } = context;
    const name = variableNameOf(activity);
    const written = dig(activity.typeProperties, "value");
    const value = setsReturnValue(activity) ? readReturnValue(context, written) : context.evaluate(written);
    context.showInput({ variableName: name, value });
    return succeed({ name, value: assign(context, value) });
  },
  replay: (context, output) => void assign(context, output.value ?? null),
};

function setsReturnValue(activity: Activity): boolean {
  return asBoolean(dig(activity.typeProperties, "setSystemVariable")) === true;
}

/** Only a warning: pipelines older than the Fail activity raise an error this way. */
function checkValue(activity: Activity, pipeline: Pipeline): Finding[] {
  const variable = declaredVariable(activity, pipeline);
  const value = literal(dig(activity.typeProperties, "value"));
  if (!variable || value === undefined || tryConvert(variable.type, value) !== undefined) return [];
  const cause = `The variable "${variable.name}" has type ${variable.type}, and this is ${typeName(value)} that cannot become one.`;
  const fix = "Correct the value, or the variable's type.";
  return [caution(placeOf(activity, "value"), "InvalidProperty", cause, fix)];
}

function assign(context: ControlContext, value: Value): Value {
  if (!setsReturnValue(context.activity)) return context.setVariable(variableNameOf(context.activity), value);
  context.setReturnValue(value);
  return value;
}

function readReturnValue(context: ControlContext, written: Value | undefined): ValueObject {
  if (Array.isArray(written)) return readEntries(context, written);
  const value = context.evaluate(written) ?? {};
  if (isObject(value)) return value;
  throw wrongType("value", "a list of keys and values, or an object", value);
}

/** The designer writes `[{key, value: {type, content}}]`. */
function readEntries(context: ControlContext, written: Value[]): ValueObject {
  const entries = written.map((entry): [string, Value] => {
    const key = toText(dig(entry, "key") ?? null);
    return [key, readTyped(context, dig(entry, "value"), key)];
  });
  return Object.fromEntries(entries);
}

function readTyped(context: ControlContext, typed: Value | undefined, key: string): Value {
  const types = ["Null", "Object", "Array", "String", "Int", "Float", "Boolean"] as const;
  const type = asKeyword(dig(typed, "type"), types);
  const content = dig(typed, "content");
  if (type === undefined) return context.evaluate(typed);
  if (type === "Null") return null;
  if (type === "Object" && Array.isArray(content)) return readEntries(context, content);
  if (type === "Array" && Array.isArray(content)) {
    return content.map((item) => (isObject(item) ? readTyped(context, item, key) : context.evaluate(item)));
  }
  return convertTo(
    type === "Boolean" ? "Bool" : type,
    context.evaluate(content),
    `The return value "${key}"`,
  );
}
