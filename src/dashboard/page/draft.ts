// The manifest that is being written. It may hold Secrets, so it is stored only for as long as the tab is open.

import type { ManifestDraft } from "../protocol.ts";

const KEY = "draft";

let draft: ManifestDraft = { text: "", namespace: "default", ...JSON.parse(sessionStorage.getItem(KEY) ?? "{}") };

export const currentDraft = () => draft;

/** Returns whether the draft will outlast a reload, which one beyond the browser's quota does not. */
export function editDraft(changes: Partial<ManifestDraft>): boolean {
  draft = { ...draft, ...changes };
  try {
    sessionStorage.setItem(KEY, JSON.stringify(draft));
    return true;
  } catch {
    sessionStorage.removeItem(KEY);
    return false;
  }
}
