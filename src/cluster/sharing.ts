import { QuotaReservations } from "../api/admission/quota-reservations.ts";
import type { Client } from "../model/interfaces/client.ts";
import type { Environment } from "../model/interfaces/environment.ts";
import type { Term } from "../reconcile/leader-election.ts";
import { becomeMember } from "../reconcile/membership.ts";
import { realClock } from "../time/real-clock.ts";
import { unseededRandom } from "../time/unseeded-random.ts";

/** What a server needs when other servers write to the same store. */
export interface Sharing {
  readonly quotaReservations: QuotaReservations;
  /** Lists the server and stands for election. Gives a function that resigns and takes the server off the list. */
  becomeMember(
    client: Client,
    environment: Environment,
    lead: (term: Term) => Promise<void>,
  ): Promise<() => Promise<void>>;
}

export function sharingAt(url: string): Sharing {
  return {
    quotaReservations: new QuotaReservations(realClock, unseededRandom()),
    becomeMember: (...parts) => becomeMember(url, ...parts),
  };
}
