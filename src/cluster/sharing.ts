import { QuotaReservations } from "../api/admission/quota-reservations.ts";
import { becomeMember } from "../reconcile/membership.ts";
import { realClock } from "../time/real-clock.ts";
import { unseededRandom } from "../time/unseeded-random.ts";
import type { Sharing } from "./cluster.ts";

export function sharingAt(url: string): Sharing {
  return {
    quotaReservations: new QuotaReservations(realClock, unseededRandom()),
    becomeMember: (...parts) => becomeMember(url, ...parts),
  };
}
