import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../../../model/meta/errors.ts";
import { setPageState } from "../store.ts";
import { Pressable } from "./basics.tsx";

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
      const text = await submit((field) => String(form.get(field) ?? "").trim());
      setPageState({ notice: { text, isError: false } });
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
          <Pressable type="submit" class={isDangerous ? "primary danger" : "primary"} isDisabled={isBusy}>
            {label}
          </Pressable>
        </footer>
      </form>
    </dialog>
  );
}

export function ErrorMessage({ text }: { text: string }) {
  if (!text) return null;
  return (
    <p class="callout failed" role="alert">
      {text}
    </p>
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
