import type { Ability, Target, WorkloadPage } from "../../protocol.ts";
import { announce, ask } from "../connection.ts";
import { DialogButton, Field } from "./dialog.tsx";

export function Button({ label, run }: { label: string; run(): Promise<string> }) {
  return (
    <button type="button" onClick={() => announce(run())}>
      {label}
    </button>
  );
}

export function DeleteButton({ target }: { target: Target }) {
  const submit = (read: (field: string) => string) => ask("delete", { ...target, cascades: !read("orphan") });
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

export function WorkloadActions({ page, target }: { page: WorkloadPage; target: Target }) {
  const { containers, isPaused, replicas = 1, revisions } = page;
  const can = (ability: Ability) => page.abilities.includes(ability);
  function setImages(read: (field: string) => string) {
    const changed = containers.filter(({ name, image }) => read(`image ${name}`) !== image);
    return ask("setImage", {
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
          submit={(read) => ask("scale", { ...target, replicas: Number(read("replicas")) })}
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
      {can("restart") && <Button label="Restart" run={() => ask("restart", target)} />}
      {(can("pause") || can("suspend")) && (
        <Button
          label={isPaused ? "Resume" : can("pause") ? "Pause" : "Suspend"}
          run={() => ask("setPaused", { ...target, isPaused: !isPaused })}
        />
      )}
      {can("undo") && revisions.length > 1 && <Button label="Undo" run={() => ask("undo", target)} />}
      <DeleteButton target={target} />
    </>
  );
}
