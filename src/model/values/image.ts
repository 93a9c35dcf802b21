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
