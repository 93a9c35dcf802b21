import type { View } from "../../../informers/view.ts";
import { secrets } from "../../../model/generated/resources.ts";
import type { Container, Pod } from "../../../model/generated/types.ts";
import type { Draft } from "../../../model/meta/object.ts";
import { type ImageState, StartError } from "../../runtime.ts";
import type { Cri } from "./client.ts";
import type { AuthConfig } from "./generated/api.ts";
import { loginsFor } from "./logins.ts";

const PULL_TIMEOUT_MS = 3_600_000;

/** The images of one pod. A pull runs in the background, so that the pod can be reported on and deleted meanwhile. */
export class PodImages {
  readonly #cri: Cri;
  readonly #view: View;
  readonly #onChange: () => void;
  /** The pulls that have begun, keyed by container name. */
  readonly #pulls = new Map<string, { image: string; done: Promise<void>; isOver: boolean }>();

  constructor(cri: Cri, view: View, onChange: () => void) {
    this.#cri = cri;
    this.#view = view;
    this.#onChange = onChange;
  }

  async ensure(pod: Pod, { name, image = "", imagePullPolicy }: Container): Promise<ImageState> {
    const pull = this.#pulls.get(name);
    if (pull?.image === image) {
      if (!pull.isOver) return "pulling";
      this.#pulls.delete(name);
      return pull.done.then(() => "pulled");
    }
    if (imagePullPolicy !== "Always" && (await this.#cri.call("ImageStatus", { image: { image } })).image)
      return "present";
    if (imagePullPolicy === "Never") {
      throw new StartError("ErrImageNeverPull", `Container image "${image}" is not present with pull policy of Never`);
    }
    const begun = { image, done: this.#pull(pod, image), isOver: false };
    const finish = () => {
      begun.isOver = true;
      this.#onChange();
    };
    begun.done.then(finish, finish);
    this.#pulls.set(name, begun);
    return "pulling";
  }

  async #pull({ metadata: { namespace }, spec }: Pod, image: string): Promise<void> {
    const pullSecrets = (spec.imagePullSecrets ?? []).flatMap(
      ({ name = "" }) => this.#view.get(secrets, { namespace, name }) ?? [],
    );
    const pull = (auth?: Draft<AuthConfig>) => this.#cri.call("PullImage", { image: { image }, auth }, PULL_TIMEOUT_MS);
    const [first, ...others] = loginsFor(image, pullSecrets);
    await others.reduce((earlier, auth) => earlier.catch(() => pull(auth)), pull(first));
  }
}
