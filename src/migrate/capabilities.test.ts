import { expect, test } from "vitest";
import { withTestsAnswered } from "./capabilities.ts";

const answered = (text) => withTestsAnswered(Buffer.from(text), 34).toString();

test.for([
  '{{ if .Capabilities.APIVersions.Has "policy/v1beta1" }}',
  "{{ if $.Capabilities.APIVersions.Has `policy/v1beta1` }}",
  '{{ $served := .Capabilities.APIVersions }}{{ if $served.Has "policy/v1beta1" }}',
  '{{ if has "policy/v1beta1" .Capabilities.APIVersions }}',
  '{{ if "policy/v1beta1" | .Capabilities.APIVersions.Has }}',
])("%s is a test for a removed version", (text) => {
  expect(answered(text)).toBe(text.replace(/.policy\/v1beta1./, '"removed/v0"'));
});

test.for([
  '{{ ternary "policy/v1" "policy/v1beta1" (.Capabilities.APIVersions.Has "policy/v1") }}',
  '{{ if has "policy/v1beta1" .Values.versions }}{{ .Capabilities.APIVersions }}',
])("%s is not", (text) => {
  expect(answered(text)).toBe(text);
});
