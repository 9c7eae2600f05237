/** A ref for what opens under the map, which on a low screen would open out of sight. */
export function reveal(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: "nearest" });
}
