// Reads how each spec of a Go test program ended.

/** Whether each spec passed, by its name. A spec that was skipped is absent. */
export type Outcomes = Map<string, boolean>;

/** Specs in tables may share a name. */
function add(outcomes: Outcomes, name: string, hasPassed: boolean): void {
  let unique = name;
  for (let count = 2; outcomes.has(unique); count++) unique = `${name} (${count})`;
  outcomes.set(unique, hasPassed);
}

/** From the output of `-test.v`. */
export function goTestOutcomes(output: string): Outcomes {
  const outcomes: Outcomes = new Map();
  for (const [, verdict, name] of output.matchAll(/^ *--- (PASS|FAIL): (\S+)/gm))
    add(outcomes, name, verdict === "PASS");
  return outcomes;
}

/** From Ginkgo's JSON report. A step that is not a spec, such as `AfterSuite`, counts only if it fails. */
export function ginkgoOutcomes(report: string): Outcomes {
  const outcomes: Outcomes = new Map();
  for (const spec of JSON.parse(report).flatMap(({ SpecReports }) => SpecReports)) {
    const { State: state, LeafNodeType: type, ContainerHierarchyTexts: containers, LeafNodeText: text } = spec;
    if (state === "skipped" || state === "pending" || (type !== "It" && state === "passed")) continue;
    add(outcomes, [...(containers ?? []), text || type].join(" > "), state === "passed");
  }
  return outcomes;
}
