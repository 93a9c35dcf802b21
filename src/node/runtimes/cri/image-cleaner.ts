import { statfs } from "node:fs/promises";
import type { Pod } from "../../../model/generated/types.ts";
import { allContainers, isPodFinished } from "../../../model/kinds/pods.ts";
import { repeat } from "../../repeat.ts";
import type { CriContext } from "./context.ts";
import type { Image } from "./generated/api.ts";

const CLEAN_MS = 300_000;
/** Cleaning begins when this much of the disk is in use, and goes on down to the lower share. */
const HIGH_SHARE = 0.85;
const LOW_SHARE = 0.8;
const AGE_MIN_MS = 120_000;

export interface ImageCleanerOptions {
  /** A folder on the disk that holds the images. */
  readonly folder: string;
  readonly sandboxImage: string | undefined;
  ownPods(): Pod[];
}

/** An image that was loaded from an archive has no digest in its own repository, and could not be pulled again. */
function canBePulled({ repoTags, repoDigests }: Image): boolean {
  const repositories = repoDigests.map((digest) => digest.replace(/@.*/, ""));
  return repoTags.every((tag) => repositories.includes(tag.replace(/:[^:/]*$/, "")));
}

/** Removes images that no container uses, those first that have been unused the longest. */
export class ImageCleaner {
  readonly #context: CriContext;
  readonly #options: ImageCleanerOptions;
  /** When each image was last in use, or else first seen, by id. */
  #lastUsedMs = new Map<string, number>();

  constructor(context: CriContext, options: ImageCleanerOptions) {
    this.#context = context;
    this.#options = options;
  }

  start(): void {
    repeat(this.#context, "removing unused images", CLEAN_MS, async () => {
      const { blocks, bavail, bsize } = await statfs(this.#options.folder);
      const usedShare = 1 - bavail / blocks;
      await this.free(usedShare >= HIGH_SHARE ? (usedShare - LOW_SHARE) * blocks * bsize : 0, AGE_MIN_MS);
    });
  }

  async free(bytes: number, ageMinMs = 0): Promise<void> {
    const { cri, clock } = this.#context;
    const lastUsedMs = ({ id }: Image) => this.#lastUsedMs.get(id) ?? 0;
    let left = bytes;
    for (const image of (await this.#listUnused()).sort((a, b) => lastUsedMs(a) - lastUsedMs(b))) {
      if (left <= 0 || clock.now() - lastUsedMs(image) < ageMinMs) return;
      await cri.call("RemoveImage", { image: { image: image.id } });
      left -= image.size;
    }
  }

  async #listUnused(): Promise<Image[]> {
    const { cri, clock } = this.#context;
    const { sandboxImage, ownPods } = this.#options;
    const { images } = await cri.call("ListImages", {});
    // Other programs' containers count too, and so do those that pods have yet to start.
    const names = new Set([
      sandboxImage,
      ...(await cri.call("ListContainers", {})).containers.map(({ imageRef }) => imageRef),
      ...ownPods().flatMap((pod) => (isPodFinished(pod) ? [] : allContainers(pod.spec).map(({ image }) => image))),
    ]);
    const used = new Set<string | undefined>();
    for (const image of names) if (image) used.add((await cri.call("ImageStatus", { image: { image } })).image?.id);
    const earlier = this.#lastUsedMs;
    this.#lastUsedMs = new Map(
      images.map(({ id }) => [id, used.has(id) ? clock.now() : (earlier.get(id) ?? clock.now())]),
    );
    return images.filter((image) => !used.has(image.id) && !image.pinned && canBePulled(image));
  }
}
