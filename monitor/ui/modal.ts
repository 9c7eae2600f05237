import { type RefObject, useLayoutEffect, useRef } from "react";

/** Keeps a `<dialog>` open for as long as it is rendered. */
export function useModal(): RefObject<HTMLDialogElement | null> {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const shown = dialog.current;
    shown?.showModal();
    // Closing it before it is removed gives the focus back.
    return () => shown?.close();
  }, []);
  return dialog;
}
