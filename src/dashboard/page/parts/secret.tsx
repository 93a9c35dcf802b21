import { useState } from "preact/hooks";
import { messageOf } from "../../../model/meta/errors.ts";
import type { ResultOf } from "../../protocol.ts";
import { sendCommand } from "../connection.ts";
import { ErrorMessage, Pairs } from "./basics.tsx";

/** A Secret's values reach the browser only when the user asks to reveal them. */
export function Secret({ namespace, name }: { namespace: string; name: string }) {
  const [pairs, setPairs] = useState<ResultOf<"revealSecret"> | undefined>(undefined);
  const [error, setError] = useState("");
  function toggle() {
    setError("");
    if (pairs) setPairs(undefined);
    else sendCommand("revealSecret", { namespace, name }).then(setPairs, (failure) => setError(messageOf(failure)));
  }
  return (
    <li>
      <div>
        <b>{name}</b>
        {pairs ? <Pairs pairs={pairs} /> : <p class="quiet">Its values are hidden.</p>}
        <ErrorMessage text={error} />
      </div>
      <button type="button" onClick={toggle}>
        {pairs ? "Hide" : "Reveal"}
      </button>
    </li>
  );
}
