import { render } from "preact";
import { App } from "./app.tsx";
import { connect, watch } from "./connection.ts";
import { focusSearchOnSlash } from "./focus.ts";
import { ignoreRepeatedPresses } from "./presses.ts";
import { routeOf } from "./routes.ts";
import { keepSecret } from "./secret.ts";
import { setPageState } from "./store.ts";

function navigate(): void {
  keepSecret();
  setPageState({ page: undefined });
  watch(routeOf(location.hash));
}

addEventListener("hashchange", navigate);
focusSearchOnSlash();
ignoreRepeatedPresses();
navigate();
connect();
render(<App />, document.body);
