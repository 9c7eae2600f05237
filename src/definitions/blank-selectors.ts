import { isObject, setProperty, type ValueObject } from "../values/value.ts";

const SELECTOR_KEYS = [
  "container|fileSystem|folderPath|fileName|fileFilter|prefix|storeSettings",
  "wildcard(?:FolderPath|FileName)|modifiedDatetime(?:Start|End)",
];
const SELECTOR = new RegExp(`^(?:${SELECTOR_KEYS.join("|")})$`, "i");
const HOLDER = /^(?:location|source|storeSettings)$/i;

/**
 * ADF exports a path or filter that was left out as null or "". Dropping those here means that
 * a blank one in a run came from an expression, which is not to be trusted with a delete.
 */
export function withoutBlankSelectors(settings: ValueObject): ValueObject {
  const kept: ValueObject = {};
  for (const key in settings) {
    const value = settings[key] ?? null;
    if ((value === null || value === "") && SELECTOR.test(key)) continue;
    setProperty(kept, key, isObject(value) && HOLDER.test(key) ? withoutBlankSelectors(value) : value);
  }
  return kept;
}
