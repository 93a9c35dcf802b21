import { expect, test } from "vitest";
import { substitute } from "./substitution.ts";

const values = new Map([["A", "web.example"]]);

// `%` stands for the dollar sign, which the linter would take for a slip.
test.for([
  ["%{A} %A", true, "web.example %A"],
  ["%%{A}", true, "%{A}"],
  ["[%{B}]", true, "[]"],
  ["[%{B}]", false, "[%{B}]"],
  ["%{B:=%{A}} %{A:-b}", false, "web.example web.example"],
  ["%{A/./-} %{A//e/E} %{A:4:2} %{A^^} %{A#web.} %{#A}", true, "web-example wEb.ExamplE ex WEB.EXAMPLE example 11"],
  [
    "a:\n  kustomize.toolkit.fluxcd.io/substitute: disabled\nb: %{A}",
    true,
    "a:\n  kustomize.toolkit.fluxcd.io/substitute: disabled\nb: %{A}",
  ],
])("%j, with every source known: %j", ([text, isComplete, expected]) => {
  expect(substitute(text.replaceAll("%", "$"), { values, isComplete })).toBe(expected.replaceAll("%", "$"));
});
