import type { ObjectDetails } from "../../protocol.ts";
import { sendCommand } from "../connection.ts";
import { isCustom } from "../routes.ts";
import { Caveat } from "./basics.tsx";
import { DialogButton } from "./dialog.tsx";

export function DeleteButton({ target, uid, owner }: ObjectDetails) {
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
