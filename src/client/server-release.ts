import { ignoring } from "../model/meta/errors.ts";
import { minorIn } from "../model/release/release.ts";
import type { HttpTransport } from "./http-transport.ts";

/** The minor version that a server behaves as, which may be one that Wherry lacks. Undefined if it does not say. */
export async function serverMinorOf(transport: Pick<HttpTransport, "send">): Promise<number | undefined> {
  const version = await transport
    .send<{ minor?: string; emulationMinor?: string; gitVersion?: string }>({ method: "GET", path: "/version" })
    .catch(ignoring("Forbidden"));
  // Some providers write their minor version as `34+`, and some builds leave it empty.
  return Number.parseInt(version?.emulationMinor || version?.minor || "", 10) || minorIn(version?.gitVersion ?? "");
}
