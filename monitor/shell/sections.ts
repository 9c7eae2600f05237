/** Pressing "g" and then a section's `key` goes there. */
export const SECTIONS = [
  { address: "/", label: "Overview", key: "o" },
  { address: "/runs", label: "Runs", key: "r" },
  { address: "/pipelines", label: "Pipelines", key: "p" },
  { address: "/triggers", label: "Triggers", key: "t" },
  { address: "/events", label: "Events", key: "e" },
  { address: "/watermarks", label: "Watermarks", key: "w" },
];
