import type { WorkloadAction, WorkloadPage } from "../../protocol.ts";
import { sendCommand } from "../connection.ts";
import { Caveat } from "./basics.tsx";
import { ActionButton } from "./buttons.tsx";
import { DialogButton, Field } from "./dialog.tsx";

export function WorkloadActions({ page }: { page: WorkloadPage }) {
  const { target, containers, isPaused, replicas = 1, revisions, caveats } = page;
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
      {can("restart") && <ActionButton label="Restart" run={() => sendCommand("restart", target)} />}
      {(can("pause") || can("suspend")) && (
        <ActionButton
          label={isPaused ? "Resume" : can("pause") ? "Pause" : "Suspend"}
          run={() => sendCommand("setPaused", { ...target, isPaused: !isPaused })}
        />
      )}
      {can("undo") && previous && (
        <ActionButton
          label={`Undo to revision ${previous.number}`}
          run={() => sendCommand("undo", { ...target, revision: previous.name })}
        />
      )}
    </>
  );
}
