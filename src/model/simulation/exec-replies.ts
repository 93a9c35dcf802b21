import { isEmptyObject, isJsonObject } from "../values/json.ts";
import { wildcardMatcher } from "../values/wildcard.ts";
import type { ExecReply } from "./controls.ts";

const isExitCode = (value: unknown) => Number.isInteger(value) && Number(value) >= 0 && Number(value) <= 255;

function isReply(reply: unknown): reply is ExecReply {
  if (!isJsonObject(reply)) return false;
  const { command = "", stdout = "", stderr = "", exitCode = 0, ...others } = reply;
  return (
    [command, stdout, stderr].every((text) => typeof text === "string") && isExitCode(exitCode) && isEmptyObject(others)
  );
}

/** Returns undefined unless the text is a list of replies in JSON. */
export function parseExecReplies(text: string): readonly ExecReply[] | undefined {
  try {
    const replies: unknown = JSON.parse(text);
    return Array.isArray(replies) && replies.every(isReply) ? replies : undefined;
  } catch {
    return undefined;
  }
}

export function findExecReply(replies: readonly ExecReply[], words: readonly string[]): ExecReply | undefined {
  return replies.find(({ command = "*" }) => wildcardMatcher(command)(words.join(" ")));
}
