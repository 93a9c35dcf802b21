import { describe, expect, test } from "vitest";
import { workload } from "../../../test/support/cluster.ts";
import { manifestsOf, planOf, problemsOf } from "../../../test/support/plan.ts";
import { application, repositoryWith } from "../../../test/support/repository.ts";
import { changeOf } from "../plan-request.ts";
import { placeholderImagesOf } from "./placeholder-images.ts";

const app = (image, name = "web") => workload("Deployment", name, { replicas: 2, image });

function isPlaceholder(from, image, options = {}) {
  const change = changeOf({ history: manifestsOf(from), manifests: manifestsOf([app(image)]), ...options });
  return placeholderImagesOf(change).has(image);
}

// biome-ignore-start lint/suspicious/noTemplateCurlyInString: these are the variables of other tools
test.for([
  "app:$TAG",
  "${REGISTRY}/app:${TAG:-${SHA}}",
  "app:${{ github.sha }}",
  "app:$(Build.BuildId)",
  "app:#{Build.BuildId}#",
  "{{ image }}",
  "app:{tag}",
  "app:((tag))",
  "app:[[tag]]",
  "<account>.dkr.ecr.<region>.amazonaws.com/app:1",
  "app:%%TAG%%",
  "app:@version@",
  "app@sha256:$DIGEST",
  "app@DIGEST",
  "__IMAGE__",
  "ko://example.com/App/cmd",
  "IMAGE",
  "gcr.io/PROJECT_ID/app:1",
  "ghcr.io/OWNER/app",
  "imagePlaceholder",
])("a pipeline completes %s", (image) => expect(isPlaceholder([app("app:1")], image)).toBe(true));

test.for([
  "app:",
  "app:1:2",
  "ghcr.io/Acme/app:1",
  "ghcr.io/ACME/app:1",
  "ghcr.io/Acme/my__app:1",
  "ghcr.io/Acme/app:${TAG}",
  "app::$TAG",
  "https://ghcr.io/acme/app:$TAG",
  "app:1#pinned",
  "app:<nil>",
  "app:%!s(<nil>)",
  "app:%!s(float64=1.2)",
  "app:1.2e+07",
  "app@sha256:abc",
])("nothing completes %s", (image) => {
  expect(isPlaceholder([app("app:1")], image)).toBe(false);
  expect(isPlaceholder([app("app:$TAG")], image)).toBe(false);
});
// biome-ignore-end lint/suspicious/noTemplateCurlyInString: see above

describe("an empty part", () => {
  test("is completed where the start shows that", () => {
    expect(isPlaceholder([app("app:")], "other:")).toBe(true);
    expect(isPlaceholder([app("/app:", "api")], "/web:")).toBe(true);
    expect(isPlaceholder([app("app:1", "api")], "web:")).toBe(false);
  });

  test("excuses no other mistake, and no container that had its tag", () => {
    expect(isPlaceholder([app("app:")], "App:")).toBe(false);
    expect(isPlaceholder([app("app:", "api"), app("web:1")], "web:")).toBe(false);
  });

  test("is completed in a new chart, and not in a new workload of a chart that had all its tags", () => {
    expect(isPlaceholder([], "web:", { mode: "helm" })).toBe(true);
    expect(isPlaceholder([app("app:1", "api")], "web:", { mode: "helm" })).toBe(false);
  });
});

test("a placeholder of an unknown syntax may be edited", () => {
  expect(isPlaceholder([app("app:~tag~")], "other:~tag~")).toBe(true);
});

test("the report names the placeholders", async () => {
  const plan = await planOf([app("app:1")], [app("IMAGE_URL")]);
  expect(problemsOf(plan)).toEqual([]);
  expect(plan.assumptions.join()).toContain("complete: IMAGE_URL.");
});

test("no pipeline completes what Argo CD reads from the repository", async () => {
  const { plan } = repositoryWith({ "argo/a.yaml": application("a", { path: "web" }), "web/web.yaml": app("app:1") });
  expect((await plan({ "web/web.yaml": app("app:<tag>") })).problems).toEqual(["error stuck-rollout web/web.yaml"]);
});
