import { type Answer, differences } from "./answers.ts";
import type { Step } from "./trials.ts";

export interface Outcome {
  kind: string;
  step: Step;
  wherry: Answer;
  reference: Answer;
}

const touches = ([, mutations = []]: Step, field: RegExp) => mutations.some(([path]) => field.test(path.join(".")));
const hasCause = ({ causes = [] }: Answer, cause: RegExp) => causes.some((each) => cause.test(each));

const isSameWithout = (cause: RegExp, wherry: Answer, reference: Answer) =>
  reference.code === 422 &&
  `${wherry.causes?.filter((each) => !cause.test(each))}` === `${reference.causes.filter((each) => !cause.test(each))}`;

/** Where Wherry is known to answer otherwise than upstream, by the reason. */
export const knownDifferences: Record<string, (outcome: Outcome) => boolean> = {
  "a CRD whose schema is malformed is refused with other causes": ({ kind, step, wherry, reference }) =>
    kind === "CustomResourceDefinition" &&
    wherry.code === 422 &&
    reference.code === 422 &&
    touches(step, /openAPIV3Schema/),
  "the CEL expressions of device selectors are not compiled": ({ reference }) =>
    hasCause(reference, /\.cel\.expression Invalid$/),
  "a field whose gate is off is dropped at once, so it starts no generation": ({ kind, wherry, reference }) =>
    ["EndpointSlice", "ResourceSlice"].includes(kind) &&
    differences(wherry, reference).join() === ".object.metadata.generation: Wherry 1, reference 2",
  "a dry run checks the range of a node port, as a real write does": ({ step, wherry }) =>
    step[1]?.some(([path, port]) => /nodePort$/i.test(path.join()) && port && (port < 30000 || port > 32767)) &&
    (wherry.code === 500 || hasCause(wherry, /nodePort Invalid$/)),
  "an empty list of scaling policies is defaulted like an absent one": ({ reference }) =>
    hasCause(reference, /\.policies Required$/),
  "faults in metadata are listed beside those in the spec, which upstream reports alone for these kinds": ({
    kind,
    wherry,
    reference,
  }) =>
    ["PodDisruptionBudget", "CertificateSigningRequest"].includes(kind) &&
    isSameWithout(/^metadata\./, wherry, reference),
  "a Job's name that is too long for a label is also refused in the labels that the Job inherits": ({
    kind,
    wherry,
    reference,
  }) => kind === "Job" && isSameWithout(/^metadata\.labels /, wherry, reference),
  "a malformed runtimeClassName is forbidden, where upstream fails to look it up": ({ step, reference }) =>
    reference.code === 500 && touches(step, /^spec\.runtimeClassName$/),
};
