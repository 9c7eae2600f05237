import type { ReactNode } from "react";
import { useChoices } from "./address.ts";

interface FilterProps {
  /** In the address, as "trigger". */
  name: string;
  options: string[];
  labelOf?: (option: string) => string;
}

/** Narrows a list to one of `options`, or to whatever else a link has put in the address. */
export function FilterSelect({ name, options, labelOf = String }: FilterProps): ReactNode {
  const [{ [name]: chosen = "" }, choose] = useChoices();
  return (
    <select
      className="filter"
      aria-label={name.charAt(0).toUpperCase() + name.slice(1)}
      value={chosen}
      // A page's token belongs to the filters that gave it.
      onChange={({ target }) => choose({ [name]: target.value, after: undefined })}
    >
      {[...new Set(["", ...options, chosen])].map((option) => (
        <option key={option} value={option}>
          {option === "" ? `Any ${name}` : labelOf(option)}
        </option>
      ))}
    </select>
  );
}
