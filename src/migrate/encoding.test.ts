import { expect, test } from "vitest";
import { oldDeployment } from "../../test/support/migration.ts";
import { realClock } from "../time/real-clock.ts";
import { migrateBytes } from "./index.ts";

const migrate = (bytes) =>
  migrateBytes({ path: "a", name: "a" }, bytes, { target: 34, defaults: "safe", clock: realClock });
const role = (version) =>
  `# é\napiVersion: rbac.authorization.k8s.io/${version}\n# è\nkind: Role\nmetadata: {name: a} # ÿ`;
const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");

test.for([
  ["UTF-8", (text) => Buffer.from(`${text} \ufffd 😀`)],
  ["UTF-8 with a byte order mark", (text) => Buffer.from(`\ufeff${text}`)],
  ["UTF-16LE", (text) => utf16(`${text} \ufffd 😀`)],
  ["UTF-16BE", (text) => utf16(text).swap16()],
  ["Latin-1", (text) => Buffer.from(text, "latin1")],
  ["Latin-1 with CRLF", (text) => Buffer.from(text.replaceAll("\n", "\r\n"), "latin1")],
  ["Latin-1 after a UTF-8 byte order mark", (text) => Buffer.from(`\xef\xbb\xbf${text}`, "latin1")],
])("a file in %s changes only in its version", async ([, encode]) => {
  expect((await migrate(encode(role("v1beta1")))).after).toEqual(encode(role("v1")));
});

test.for([
  ["Latin-1 on a line that changes", Buffer.from(oldDeployment().replace("\n", " # é\n"), "latin1")],
  ["Latin-1 on a line that is removed", Buffer.from(oldDeployment("web", "  rollbackTo: {a: é}\n"), "latin1")],
  ["half a surrogate pair in UTF-16", utf16(`# \ud800\n${oldDeployment()}`)],
  ["half a character at the end of UTF-16", Buffer.concat([utf16(`${oldDeployment()}# `), Buffer.of(65)])],
])("a file with %s is left as it is, and the cause is named", async ([, bytes]) => {
  const { after, findings } = await migrate(bytes);
  expect(after).toBe(bytes);
  expect(findings).toMatchObject([{ rule: "unreadable", message: expect.stringContaining("save the file as UTF-8") }]);
});
