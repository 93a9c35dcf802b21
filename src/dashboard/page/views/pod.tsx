import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../../../model/meta/errors.ts";
import { counted } from "../../../model/values/wording.ts";
import type { ObjectRef, PodPage, ResultOf } from "../../protocol.ts";
import { sendCommand } from "../connection.ts";
import { DeleteButton } from "../parts/actions.tsx";
import { ageOf, Card, Select } from "../parts/basics.tsx";
import { CauseChainCard } from "../parts/cause-chain.tsx";
import { DetailCards, Heading, Pairs } from "../parts/details.tsx";
import { ErrorMessage } from "../parts/dialog.tsx";

const LOG_REFRESH_MS = 1500;

function Logs({ target: { kind, namespace, name }, containers }: { target: ObjectRef; containers: readonly string[] }) {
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

/** A Secret's values reach the browser only when the user asks to reveal them. */
function Secret({ namespace, name }: { namespace: string; name: string }) {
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

export function PodView({ page }: { page: PodPage }) {
  const { target, containers, secrets, node } = page;
  return (
    <>
      <Heading
        target={target}
        owner={page.owner}
        badge={{ ...page, tone: page.state }}
        facts={[node ? `On ${node}` : "On no node", page.ip, `${ageOf(page.createdAtMs)} old`]}
      >
        <DeleteButton target={target} uid={page.uid} owner={page.owner} />
      </Heading>
      <Card title="Containers">
        <ul class="list">
          {containers.map(({ name, image, role, status, restarts }) => (
            <li key={name}>
              <div>
                <b>{name}</b> <span class="quiet">{[role, status].filter(Boolean).join(" · ")}</span>
                <p class="mono">{image}</p>
              </div>
              <span class="quiet">{counted(restarts, "restart")}</span>
            </li>
          ))}
        </ul>
      </Card>
      <Logs target={target} containers={containers.map(({ name }) => name)} />
      {secrets.length > 0 && (
        <Card title="Secrets">
          <ul class="list">
            {secrets.map((name) => (
              <Secret key={name} namespace={target.namespace} name={name} />
            ))}
          </ul>
        </Card>
      )}
      <CauseChainCard {...page.chain} />
      <DetailCards {...page} />
    </>
  );
}
