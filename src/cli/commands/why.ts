import { WHY_PATH } from "../../model/meta/admin-paths.ts";
import { UserError } from "../../model/meta/errors.ts";
import { counted } from "../../model/values/wording.ts";
import type { Explanation } from "../../why/explanation.ts";
import { WRITES_KEPT_MAX } from "../../why/write-history.ts";
import { printable, printableLine } from "../../wire/terminal-text.ts";
import type { RunningClusterFlags } from "../running-cluster.ts";
import { withRunningCluster } from "../running-cluster.ts";

interface WhyFlags extends RunningClusterFlags {
  readonly namespace?: string;
  readonly output: "text" | "json";
}

/** Parses an object's type and name, written as `pod/web-0` or as `pod web-0`. */
function parseObject(words: readonly string[]): { type: string; name: string } {
  const [type, name, ...surplus] = words.flatMap((word) => word.split("/"));
  if (!type || !name || surplus.length > 0) throw new UserError("name one object, as in: wherry why pod/web-0");
  return { type, name };
}

function asText({ writes, isComplete, omitted, now }: Explanation): string {
  const lines = writes.flatMap(({ time, summary, reason, fields }) => [
    `${time}  ${summary}${reason ? `: ${reason}` : ""}`,
    ...fields.map((field) => `${" ".repeat(time.length)}    ${field}`),
  ]);
  const gap = `The chain is incomplete. A server remembers the last ${WRITES_KEPT_MAX} that it has made since it started.`;
  const omission = `Left out: ${counted(omitted, "earlier change")} of this object.`;
  return [...(isComplete ? [] : [gap]), ...(omitted > 0 ? [omission] : []), ...lines, "", `Now: ${now}`]
    .map((line) => `${printableLine(line)}\n`)
    .join("");
}

export async function why(words: readonly string[], flags: WhyFlags): Promise<void> {
  const object = parseObject(words);
  const explanation = await withRunningCluster(flags, (transport, context) => {
    const query = new URLSearchParams({ ...object, namespace: flags.namespace ?? context.namespace ?? "default" });
    return transport.send<Explanation>({ method: "GET", path: `${WHY_PATH}?${query}` });
  });
  process.stdout.write(
    flags.output === "json" ? printable(`${JSON.stringify(explanation, null, 2)}\n`) : asText(explanation),
  );
}
