import type { CauseChain } from "../../protocol.ts";
import { ageOf, Card } from "./basics.tsx";

export function CauseChainCard({ writes, isComplete, now }: CauseChain) {
  return (
    <Card
      title="Why"
      aside={
        <span class="quiet">
          As <code>wherry why</code> tells it, oldest first
        </span>
      }
    >
      {!isComplete && <p class="quiet">Some writes are not shown.</p>}
      <ul class="list" aria-label="Why">
        {writes.map(({ time, summary, reason, fields }, index) => (
          <li key={index}>
            <div>
              <b>{summary}</b> <span class="quiet">{reason}</span>
              {fields.map((field) => (
                <p key={field} class="mono">
                  {field}
                </p>
              ))}
            </div>
            <span class="quiet">{ageOf(Date.parse(time))}</span>
          </li>
        ))}
      </ul>
      <p>
        <b>Now:</b> {now}
      </p>
    </Card>
  );
}
