import type { View } from "../../../informers/view.ts";
import type { Client } from "../../../model/interfaces/client.ts";
import type { Environment } from "../../../model/interfaces/environment.ts";
import type { EventDraft } from "../../../reconcile/event-recorder.ts";
import type { PolicyEnforcer } from "../../network/policies.ts";
import type { Cri } from "./client.ts";
import type { Host } from "./configs.ts";

/** What the parts of the CRI runtime share. */
export interface CriContext extends Environment {
  readonly cri: Cri;
  readonly host: Host;
  readonly policies: PolicyEnforcer;
  readonly client: Client;
  readonly view: View;
  recordEvent(event: EventDraft): void;
  /** Makes the agent sync a pod again. */
  wake(podKey: string): void;
}
