import { counted } from "../../../model/values/wording.ts";
import type { PodPage } from "../../protocol.ts";
import { Card } from "../parts/basics.tsx";
import { DetailCards } from "../parts/details.tsx";
import { Logs } from "../parts/logs.tsx";
import { ObjectHeading } from "../parts/object-heading.tsx";
import { Secret } from "../parts/secret.tsx";

export function PodView({ page }: { page: PodPage }) {
  const { target, containers, secrets, node } = page;
  return (
    <>
      <ObjectHeading
        page={page}
        badge={{ ...page, tone: page.state }}
        facts={[node ? `On ${node}` : "On no node", page.ip]}
      />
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
      <DetailCards {...page} />
    </>
  );
}
