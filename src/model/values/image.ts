const hostPart = "[a-zA-Z0-9](?:[a-zA-Z0-9-]*[a-zA-Z0-9])?";
const pathPart = "[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*";
const registry = `(?:${hostPart}(?:\\.${hostPart})*|\\[[a-fA-F0-9:]+\\])(?::\\d+)?`;
const digest = "sha256:[a-f0-9]{64}|sha384:[a-f0-9]{96}|sha512:[a-f0-9]{128}";
const imageReference = new RegExp(
  `^(?:${registry}/)?${pathPart}(?:/${pathPart})*(?::(\\w[\\w.-]{0,127}))?(@(?:${digest}))?$`,
);

/** Returns undefined if the name is malformed. An image with neither tag nor digest has the tag `latest`. */
export function parseImageName(image: string): { tag: string | undefined } | undefined {
  const match = image.length <= 512 ? imageReference.exec(image) : null;
  return match ? { tag: match[1] ?? (match[2] ? undefined : "latest") } : undefined;
}

const REPOSITORY_LENGTH_MAX = 255;

/** The path of an image within its registry. Official images on the default registry are under `library`. */
function repositoryOf(image: string): string {
  const [first = "", ...rest] = image.split("/");
  const path = rest.length === 0 ? `library/${first}` : /[.:A-Z]|^localhost$/.test(first) ? rest.join("/") : image;
  return path.replace(/:.*/s, "");
}

/** Why a kubelet cannot parse an image's name, in its words. */
export function imageNameProblemOf(image: string): string | undefined {
  if (/^[a-f0-9]{64}$/.test(image))
    return `invalid repository name (${image}), cannot specify 64-byte hexadecimal strings`;
  const repository = repositoryOf(image);
  if (/[A-Z]/.test(repository)) return `invalid reference format: repository name (${repository}) must be lowercase`;
  if (repository.replace(/@.*/, "").length > REPOSITORY_LENGTH_MAX)
    return `repository name must not be more than ${REPOSITORY_LENGTH_MAX} characters`;
  if (parseImageName(image)) return undefined;
  const hasOtherDigest = /@(?!sha(256|384|512):)[a-z][a-z0-9]*:[a-f0-9]{32,}$/.test(image);
  return hasOtherDigest ? "unsupported digest algorithm" : "invalid reference format";
}
