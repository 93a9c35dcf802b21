import { expect, test } from "vitest";
import { imageNameProblemOf } from "./image.ts";

const lowercase = (repository) => `invalid reference format: repository name (${repository}) must be lowercase`;
const hex = "a".repeat(64);

// The answers of a kubelet 1.34.
test.for([
  ...["app:", "app:1:2", "app@sha256:abc", "https://r.io/app", "app:v1+b"].map((each) => [
    each,
    "invalid reference format",
  ]),
  ["NGINX", lowercase("library/NGINX")],
  ["org/App:1", lowercase("org/App")],
  ["R.io/App", lowercase("App")],
  [hex, `invalid repository name (${hex}), cannot specify 64-byte hexadecimal strings`],
  [`r.io/${"a".repeat(300)}`, "repository name must not be more than 255 characters"],
  [`app@md5:${"a".repeat(32)}`, "unsupported digest algorithm"],
  ["Org/app:1", undefined],
  ["r_x/app", undefined],
])("the problem with an image's name (%#)", ([image, problem]) => {
  expect(imageNameProblemOf(image)).toBe(problem);
});
