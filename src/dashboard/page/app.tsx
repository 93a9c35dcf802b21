import { useEffect } from "preact/hooks";
import type { Page } from "../protocol.ts";
import { useKeptFocus } from "./focus.ts";
import { Empty } from "./parts/basics.tsx";
import { Notice } from "./parts/notice.tsx";
import { sections, TopBar } from "./parts/top-bar.tsx";
import { isCustom, routeOf } from "./routes.ts";
import { usePageState } from "./store.ts";
import { ApplyView } from "./views/apply.tsx";
import { CustomView } from "./views/custom.tsx";
import { CustomObjectView } from "./views/custom-object.tsx";
import { NodesView } from "./views/nodes.tsx";
import { PodView } from "./views/pod.tsx";
import { WorkloadView } from "./views/workload.tsx";
import { WorkloadsView } from "./views/workloads.tsx";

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

export function App() {
  const { connection, page } = usePageState();
  useKeptFocus();
  const route = routeOf(location.hash);
  const section = route.view !== "object" ? route.view : isCustom(route.target) ? "custom" : "workloads";
  const title = route.view === "object" ? route.target.name : sections[section];
  useEffect(() => {
    document.title = `${title} · Wherry`;
  }, [title]);

  return (
    <>
      <TopBar section={section} />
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
      <Notice />
    </>
  );
}
