import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { messageOf } from "../../../model/meta/errors.ts";
import { showNotice } from "./notice.tsx";

/** A button stays disabled for this long after its answer, so that two quick presses of a key count as one. */
const REST_MS = 400;

interface ButtonProps {
  class?: string | undefined;
  type?: "button" | "submit";
  isDisabled?: boolean;
  onPress?(): Promise<void>;
  children: ComponentChildren;
}

/** A button that waits for its work. It keeps the focus while it is disabled, which the attribute `disabled` would not. */
export function Button({ type = "button", isDisabled = false, onPress, ...rest }: ButtonProps) {
  const [isBusy, setBusy] = useState(false);
  async function press(event: Event) {
    if (isDisabled || isBusy) return event.preventDefault();
    if (!onPress) return;
    setBusy(true);
    await onPress();
    setTimeout(() => setBusy(false), REST_MS);
  }
  return <button {...rest} type={type} aria-disabled={isDisabled || isBusy} onClick={press} />;
}

/** A button that sends a command, and shows its answer or its error as a notice. */
export function ActionButton({ label, run }: { label: string; run(): Promise<string> }) {
  const act = () => run().then(showNotice, (error) => showNotice(messageOf(error), true));
  return <Button onPress={act}>{label}</Button>;
}
