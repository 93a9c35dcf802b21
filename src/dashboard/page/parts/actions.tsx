import type { WorkloadAction, WorkloadPage, WorkloadRef } from "../../protocol.ts";
import { sendCommand, showOutcome } from "../connection.ts";
import { DialogButton, Field } from "./dialog.tsx";

export function Button({ label, run }: { label: string; run(): Promise<string> }) {
  return (
    <button type="button" onClick={() => showOutcome(run())}>
      {label}
    </button>
  );
}

export function DeleteButton({ target }: { target: WorkloadRef }) {
  const submit = (read: (field: string) => string) => sendCommand("delete", { ...target, cascades: !read("orphan") });
  return (
    <DialogButton label="Delete" title={`Delete ${target.kind} ${target.name}?`} isDangerous submit={submit}>
      {target.kind === "Pod" ? (
        <p>If a workload runs this pod, it makes another.</p>
      ) : (
        <>
          <p>Its pods and all else that it owns go with it.</p>
          <label class="row">
            <input type="checkbox" name="orphan" /> Leave them running (no cascade)
          </label>
        </>
      )}
    </DialogButton>
  );
}

export function WorkloadActions({ page, target }: { page: WorkloadPage; target: WorkloadRef }) {
  const { containers, isPaused, replicas = 1, revisions } = page;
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
        </DialogButton>
      )}
      {can("setImage") && (
        <DialogButton label="Set image" title={`Set the image of ${target.name}`} submit={setImages}>
          {containers.map(({ name, image }) => (
            <Field key={name} label={`Container ${name}`} name={`image ${name}`} initial={image} />
          ))}
        </DialogButton>
      )}
      {can("restart") && <Button label="Restart" run={() => sendCommand("restart", target)} />}
      {(can("pause") || can("suspend")) && (
        <Button
          label={isPaused ? "Resume" : can("pause") ? "Pause" : "Suspend"}
          run={() => sendCommand("setPaused", { ...target, isPaused: !isPaused })}
        />
      )}
      {can("undo") && revisions.length > 1 && <Button label="Undo" run={() => sendCommand("undo", target)} />}
      <DeleteButton target={target} />
    </>
  );
}
