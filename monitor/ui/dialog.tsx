import { type ReactNode, useId } from "react";
import { useModal } from "./modal.ts";
import { ErrorNote } from "./states.tsx";

interface DialogProps {
  title: string;
  /** The label of the button that submits the form. */
  verb: string;
  isDangerous?: boolean;
  canSubmit?: boolean;
  /** From `useAction`. */
  action: { isPending: boolean; error: Error | null };
  onSubmit: () => void;
  onClose: () => void;
  children: ReactNode;
}

/** A form in a modal dialog, which is open for as long as it is rendered. */
export function Dialog(props: DialogProps): ReactNode {
  const { title, verb, isDangerous, canSubmit = true, action, onSubmit, onClose, children } = props;
  const dialog = useModal();
  const titleId = useId();
  return (
    <dialog ref={dialog} aria-labelledby={titleId} onCancel={onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          onSubmit();
        }}
      >
        <h2 id={titleId}>{title}</h2>
        {children}
        <ErrorNote error={action.error} />
        <footer className="row">
          <button type="button" onClick={onClose}>
            Close
          </button>
          <button className={isDangerous ? "danger" : "primary"} disabled={!canSubmit || action.isPending}>
            {verb}
          </button>
        </footer>
      </form>
    </dialog>
  );
}
