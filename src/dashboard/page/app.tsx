import { useEffect } from "preact/hooks";
import type { Page } from "../protocol.ts";
import { sendCommand } from "./connection.ts";
import { Empty } from "./parts/basics.tsx";
import { DialogButton, Field } from "./parts/dialog.tsx";
import { isCustom, routeOf } from "./routes.ts";
import { type PageState, setPageState, usePageState } from "./store.ts";
import { ApplyView } from "./views/apply.tsx";
import { CustomView } from "./views/custom.tsx";
import { CustomObjectView } from "./views/custom-object.tsx";
import { NodesView } from "./views/nodes.tsx";
import { PodView } from "./views/pod.tsx";
import { WorkloadView } from "./views/workload.tsx";
import { WorkloadsView } from "./views/workloads.tsx";

const NOTICE_MS_MIN = 5000;
const READING_MS_PER_CHARACTER = 60;
const sections = { workloads: "Workloads", custom: "Custom resources", nodes: "Nodes", apply: "Apply" };
const connectionLabels = { connecting: "Connecting", live: "Live", lost: "Offline", refused: "Locked" };

function CurrentView({ page }: { page: Page }) {
  switch (page.view) {
    case "workloads":
      return <WorkloadsView rows={page.rows} />;
    case "workload":
      return <WorkloadView page={page} />;
    case "pod":
      return <PodView page={page} />;
    case "custom":
      return <CustomView tables={page.tables} />;
    case "customObject":
      return <CustomObjectView page={page} />;
    case "nodes":
      return <NodesView nodes={page.nodes} />;
    case "apply":
      return <ApplyView />;
    case "missing":
      return (
        <Empty
          title={`There is no ${page.target.kind} ${page.target.name} in ${page.target.namespace || "the cluster"}`}
        >
          <p>It may have been deleted. If it is made again, it will appear here.</p>
          <a href="#/">Back to the workloads</a>
        </Empty>
      );
  }
}

function Clock({ nowMs, canWind }: PageState) {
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

export function App() {
  const pageState = usePageState();
  const { connection, page, notice } = pageState;
  const route = routeOf(location.hash);
  const section = route.view !== "object" ? route.view : isCustom(route.target) ? "custom" : "workloads";
  const title = route.view === "object" ? route.target.name : sections[section];
  useEffect(() => {
    document.title = `${title} · Wherry`;
  }, [title]);
  useEffect(() => {
    if (!notice) return;
    const readingMs = Math.max(NOTICE_MS_MIN, notice.text.length * READING_MS_PER_CHARACTER);
    const timer = setTimeout(() => setPageState({ notice: undefined }), readingMs * (notice.isError ? 2 : 1));
    return () => clearTimeout(timer);
  }, [notice]);

  return (
    <>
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
          {connection === "live" && <Clock {...pageState} />}
        </div>
      </header>
      <main tabIndex={-1}>
        {connection === "lost" && (
          <p class="callout paused" role="alert">
            The server is lost, so this may be out of date. Trying again…
          </p>
        )}
        {connection === "refused" ? (
          <Empty title="Open the link that Wherry printed">
            <p>
              The link from <code>wherry up</code> carries a secret, which is new at each start. Once you have opened it
              in any tab, this one carries on. <code>wherry dashboard</code> prints the link.
            </p>
          </Empty>
        ) : (
          page && <CurrentView page={page} />
        )}
      </main>
      <div role="status">{notice && <p class={notice.isError ? "notice error" : "notice"}>{notice.text}</p>}</div>
    </>
  );
}
