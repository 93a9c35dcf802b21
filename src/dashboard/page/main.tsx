import { render } from "preact";
import { App } from "./app.tsx";
import { connect, keepSecret, watch } from "./connection.ts";
import { ignoreRepeatedPresses } from "./presses.ts";
import { routeOf } from "./routes.ts";
import { setPageState } from "./store.ts";

function navigate(): void {
  keepSecret();
  setPageState({ page: undefined });
  watch(routeOf(location.hash));
}

addEventListener("hashchange", navigate);
addEventListener("keydown", (event) => {
  const isTyping = event.target instanceof Element && event.target.matches("input, textarea, select");
  const search = document.querySelector<HTMLElement>("input[type=search]");
  if (event.key !== "/" || isTyping || !search) return;
  event.preventDefault();
  search.focus();
});
ignoreRepeatedPresses();
navigate();
connect();
render(<App />, document.body);
