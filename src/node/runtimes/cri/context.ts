import type { Note } from "../../../client/event-recorder.ts";
import type { Environment } from "../../../client/informer.ts";
import type { View } from "../../../client/view.ts";
import type { Client } from "../../../model/client.ts";
import type { Cri } from "./client.ts";
import type { Host } from "./configs.ts";

/** What the parts of the CRI runtime share. */
export interface CriContext extends Environment {
  readonly cri: Cri;
  readonly host: Host;
  readonly client: Client;
  readonly view: View;
  note(note: Note): void;
  /** Has the agent look at a pod again. */
  wake(podKey: string): void;
}
