import { useEffect } from "react";
import { goTo } from "../ui/address.ts";
import { SECTIONS } from "./sections.ts";

const SEQUENCE_MS = 1500;

export function useShortcuts(openJump: () => void): void {
  useEffect(() => {
    let goPressedAtMs = -Infinity;
    function onKeyDown(event: KeyboardEvent): void {
      const { key, ctrlKey, metaKey, altKey, timeStamp } = event;
      if (event.defaultPrevented || document.querySelector("dialog[open]")) return;
      const isTyping = (event.target as Element).matches("input, textarea, select");
      const isPlain = !isTyping && !ctrlKey && !metaKey && !altKey;
      if (isPlain ? key === "/" || key === "?" : key === "k" && (ctrlKey || metaKey)) {
        event.preventDefault();
        openJump();
      }
      const section = SECTIONS.find((one) => one.key === key);
      if (isPlain && section && timeStamp - goPressedAtMs < SEQUENCE_MS) goTo(section.address);
      goPressedAtMs = isPlain && key === "g" ? timeStamp : -Infinity;
    }
    addEventListener("keydown", onKeyDown);
    return () => removeEventListener("keydown", onKeyDown);
  }, [openJump]);
}
