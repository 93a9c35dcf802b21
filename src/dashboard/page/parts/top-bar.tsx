import { sendCommand } from "../connection.ts";
import { pageState } from "../store.ts";
import { DialogButton, Field } from "./dialog.tsx";

export const sections = { workloads: "Workloads", custom: "Custom resources", nodes: "Nodes", apply: "Apply" };
const connectionLabels = { connecting: "Connecting", live: "Live", lost: "Offline", refused: "Locked" };

function Clock() {
  const { nowMs, canWind } = pageState;
  const time = new Date(nowMs).toLocaleTimeString([], { hourCycle: "h23" });
  if (!canWind) return <time>{time}</time>;
  return (
    <>
      <time title="The cluster's clock">{time}</time>
      <DialogButton
        label="Wind"
        title="Wind the clock"
        submit={(read) => sendCommand("wind", { duration: read("duration") })}
      >
        <p>It is {new Date(nowMs).toLocaleString()} in the cluster. Every timer on the way fires, in order.</p>
        <Field label="Forward by, such as 90s, 10m or 2d" name="duration" initial="5m" />
      </DialogButton>
    </>
  );
}

export function TopBar({ section }: { section: keyof typeof sections }) {
  const { connection } = pageState;
  return (
    <header class="top">
      <a class="brand" href="#/">
        <img src="/icon.svg" alt="" />
        Wherry
      </a>
      <nav>
        {Object.entries(sections).map(([view, label]) => (
          <a key={view} href={`#/${view}`} aria-current={view === section ? "page" : undefined}>
            {label}
          </a>
        ))}
      </nav>
      <div class="row">
        <span class={`link ${connection}`}>{connectionLabels[connection]}</span>
        {connection === "live" && <Clock />}
      </div>
    </header>
  );
}
