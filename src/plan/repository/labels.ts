// Reads off a path which environment it is for.

export const environmentFolders = ["clusters", "overlays", "environments", "envs", "stages"];
export const sharedNames = ["base", "bases", "common", "shared", "components"];
const environmentName =
  /^(prod|production|prd|staging|stage|stg|preprod|dev|development|qa|uat|test|sandbox)([-_]?\d+)?$/i;

/** The environment that a folder's path names, as `clusters/east/apps` and `web/prod` do. */
export function labelOf(path: string): string | undefined {
  const segments = path.split("/");
  const listed = segments.find((_, index) => environmentFolders.includes(segments[index - 1] ?? ""));
  return listed && !sharedNames.includes(listed) ? listed : segments.find((segment) => environmentName.test(segment));
}
