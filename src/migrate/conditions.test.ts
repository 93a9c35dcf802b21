import { expect, test } from "vitest";
import { unreachableIn } from "./conditions.ts";

const has = (name) => `.Capabilities.APIVersions.Has "${name}"`;
const release = (constraint) => `semverCompare "${constraint}" $.Capabilities.KubeVersion.GitVersion`;

test.for([
  [release("<1.25-0"), 24, "then"],
  [release("<1.25-0"), 25, "else"],
  [release(">=1.4-0, <1.7-0"), 34, "else"],
  [release("^1.8-0"), 34, "then"],
  [release(">=1.25.3"), 25, "then else"],
  [release("!=1.25"), 25, "then else"],
  [has("policy/v1beta1"), 24, "then"],
  [has("policy/v1beta1/PodSecurityPolicy"), 25, "else"],
  [has("example.com/v1beta1"), 34, "then else"],
  [`and .Values.on (${release("<1.25-0")})`, 34, "else"],
  [`or .Values.on (${release("<1.25-0")})`, 34, "then else"],
  [`not (${has("policy/v1")})`, 34, "else"],
  [`${has("policy/v1")} | not`, 34, "then else"],
  ['semverCompare "<1.25" .Values.version', 34, "then else"],
])("`if %s` on 1.%i may take: %s", ([condition, target, taken]) => {
  const text = `{{- if ${condition} }}{{ range .a }}{{ else }}{{ end }}<then{{ else -}}<else{{ end }}<after`;
  const isUnreachable = unreachableIn(text, target);
  const reached = ["then", "else", "after"].filter((word) => !isUnreachable(text.indexOf(`<${word}`)));
  expect(reached.join(" ")).toBe(`${taken} after`);
});
