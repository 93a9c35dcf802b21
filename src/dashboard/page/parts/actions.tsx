import { useState } from "preact/hooks";
import type { ObjectRef, WorkloadAction, WorkloadPage } from "../../protocol.ts";
import { sendCommand, showOutcome } from "../connection.ts";
import { isCustom } from "../routes.ts";
import { Pressable } from "./basics.tsx";
import { DialogButton, Field } from "./dialog.tsx";

/** A button stays disabled for this long after its answer, so that two quick presses of a key count as one. */
const REST_MS = 400;

interface ButtonProps {
  label: string;
  /** Whether the action removes its own button. The focus then moves to the part of the page around it. */
  isTransient?: boolean;
  run(): Promise<string>;
}

export function Button({ label, isTransient, run }: ButtonProps) {
  const [isBusy, setBusy] = useState(false);
  async function press(button: HTMLElement) {
    setBusy(true);
    if (isTransient) button.closest<HTMLElement>("section, main")?.focus({ preventScroll: true });
    await showOutcome(run());
    setTimeout(() => setBusy(false), REST_MS);
  }
  return (
    <Pressable isDisabled={isBusy} onPress={press}>
      {label}
    </Pressable>
  );
}

const Caveat = ({ text }: { text: string | undefined }) => (text ? <p class="callout paused">{text}</p> : null);

export function DeleteButton({ target, uid, owner }: { target: ObjectRef; uid: string; owner: ObjectRef | undefined }) {
  const submit = (read: (field: string) => string) =>
    sendCommand("delete", { ...target, uid, cascades: !read("orphan") });
  return (
    <DialogButton label="Delete" title={`Delete ${target.kind} ${target.name}?`} isDangerous submit={submit}>
      <Caveat text={owner && `${owner.kind} ${owner.name} controls it, and may make another.`} />
      {target.kind !== "Pod" && (
        <>
          <p>
            {isCustom(target) ? "All that it owns goes with it." : "Its pods and all else that it owns go with it."}
          </p>
          <label class="row">
            <input type="checkbox" name="orphan" /> Keep what it owns (no cascade)
          </label>
        </>
      )}
    </DialogButton>
  );
}

export function WorkloadActions({ page, target }: { page: WorkloadPage; target: ObjectRef }) {
  const { containers, isPaused, replicas = 1, revisions, caveats } = page;
  const [, previous] = revisions;
  const can = (action: WorkloadAction) => page.supportedActions.includes(action);
  function setImages(read: (field: string) => string) {
    const changed = containers.filter(({ name, image }) => read(`image ${name}`) !== image);
    return sendCommand("setImage", {
      ...target,
      containers: changed.map(({ name }) => ({ name, image: read(`image ${name}`) })),
    });
  }
  return (
    <>
      {can("scale") && (
        <DialogButton
          label="Scale"
          title={`Scale ${target.name}`}
          submit={(read) => sendCommand("scale", { ...target, replicas: Number(read("replicas")) })}
        >
          <Field label="Replicas" name="replicas" initial={replicas} />
          <Caveat text={caveats.scale} />
        </DialogButton>
      )}
      {can("setImage") && (
        <DialogButton label="Set image" title={`Set the image of ${target.name}`} submit={setImages}>
          {containers.map(({ name, image }) => (
            <Field key={name} label={`Container ${name}`} name={`image ${name}`} initial={image} />
          ))}
          <Caveat text={caveats.template} />
        </DialogButton>
      )}
      {can("restart") && <Button label="Restart" run={() => sendCommand("restart", target)} />}
      {(can("pause") || can("suspend")) && (
        <Button
          label={isPaused ? "Resume" : can("pause") ? "Pause" : "Suspend"}
          run={() => sendCommand("setPaused", { ...target, isPaused: !isPaused })}
        />
      )}
      {can("undo") && previous && (
        <Button
          label={`Undo to revision ${previous.number}`}
          run={() => sendCommand("undo", { ...target, revision: previous.name })}
        />
      )}
      <DeleteButton target={target} uid={page.uid} owner={page.owner} />
    </>
  );
}
