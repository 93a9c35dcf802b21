import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../../../model/meta/errors.ts";
import { ErrorMessage } from "./basics.tsx";
import { Button } from "./buttons.tsx";
import { showNotice } from "./notice.tsx";

interface DialogProps {
  /** The label of the button that opens the dialog, and of the one that confirms it. */
  label: string;
  title: string;
  isDangerous?: boolean;
  submit(read: (field: string) => string): Promise<string>;
  children: ComponentChildren;
}

/** A modal form. If the command fails, the form stays open with the error and with what was typed. */
function Dialog({ label, title, isDangerous, submit, children, onClose }: DialogProps & { onClose(): void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const [error, setError] = useState("");
  const [isBusy, setBusy] = useState(false);
  useLayoutEffect(() => dialog.current?.showModal(), []);

  async function confirm(form: FormData) {
    setBusy(true);
    try {
      showNotice(await submit((field) => String(form.get(field) ?? "").trim()));
      dialog.current?.close();
    } catch (failure) {
      setError(messageOf(failure));
    }
    setBusy(false);
  }

  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          void confirm(new FormData(event.currentTarget));
        }}
      >
        <h2>{title}</h2>
        {children}
        <ErrorMessage text={error} />
        <footer class="row">
          <button type="button" onClick={() => dialog.current?.close()}>
            Cancel
          </button>
          <Button type="submit" class={isDangerous ? "primary danger" : "primary"} isDisabled={isBusy}>
            {label}
          </Button>
        </footer>
      </form>
    </dialog>
  );
}

/** The dialog keeps the props that it was opened with, so that it acts on what the user saw then. */
export function DialogButton(props: DialogProps) {
  const [opened, setOpened] = useState<DialogProps | undefined>(undefined);
  return (
    <>
      <button type="button" class={props.isDangerous ? "danger" : ""} onClick={() => setOpened(props)}>
        {props.label}
      </button>
      {opened && <Dialog {...opened} onClose={() => setOpened(undefined)} />}
    </>
  );
}

export function Field({ label, name, initial }: { label: string; name: string; initial: string | number }) {
  const [text, setText] = useState(String(initial));
  const attributes = { name, value: text, required: true, autocomplete: "off", spellcheck: false };
  return (
    <label class="field">
      {label}
      <input
        {...attributes}
        {...(typeof initial === "number" && { inputMode: "numeric", pattern: "\\d+", title: "A whole number" })}
        onFocus={(event) => event.currentTarget.select()}
        onInput={(event) => setText(event.currentTarget.value)}
      />
    </label>
  );
}
