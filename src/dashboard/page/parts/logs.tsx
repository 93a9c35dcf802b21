import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../../../model/meta/errors.ts";
import type { ObjectRef } from "../../protocol.ts";
import { sendCommand } from "../connection.ts";
import { Card, Select } from "./basics.tsx";

const LOG_REFRESH_MS = 1500;

export function Logs({
  target: { kind, namespace, name },
  containers,
}: {
  target: ObjectRef;
  containers: readonly string[];
}) {
  const [container, setContainer] = useState(containers[0] ?? "");
  const [previous, setPrevious] = useState(false);
  const [log, setLog] = useState({ text: "", remark: "Reading…" });
  useEffect(() => {
    let isWanted = true;
    async function follow() {
      while (isWanted) {
        const next = await sendCommand("logs", { kind, namespace, name, container, previous }).then(
          (text) => ({ text, remark: "Nothing has been logged." }),
          (error) => ({ text: "", remark: messageOf(error) }),
        );
        if (isWanted) setLog(next);
        await new Promise((resolve) => setTimeout(resolve, LOG_REFRESH_MS));
      }
    }
    void follow();
    return () => {
      isWanted = false;
    };
  }, [kind, namespace, name, container, previous]);
  const controls = (
    <>
      <label class="row quiet">
        <input type="checkbox" checked={previous} onChange={() => setPrevious(!previous)} /> Previous run
      </label>
      <Select label="Container" value={container} options={containers} onPick={setContainer} />
    </>
  );
  return (
    <Card title="Logs" aside={controls}>
      {log.text ? <pre class="log">{log.text}</pre> : <p class="quiet">{log.remark}</p>}
    </Card>
  );
}
