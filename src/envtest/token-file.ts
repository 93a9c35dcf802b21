import { AUTHENTICATED, type User } from "../model/kinds/accounts.ts";
import { UserError } from "../model/meta/errors.ts";

/** A field of CSV with the comma before it. A quoted field may hold commas, and doubles its quotes. */
const field = /,(?:"((?:[^"]|"")*)"|([^",]*))/gy;

function fieldsOf(line: string): string[] | undefined {
  const matches = [...`,${line}`.matchAll(field)];
  const isWhole = matches.map(([text]) => text).join("") === `,${line}`;
  return isWhole ? matches.map(([, quoted, bare = ""]) => quoted?.replaceAll('""', '"') ?? bare) : undefined;
}

/** Reads lines of `token,user,uid` or `token,user,uid,"group,group"`. */
export function parseTokenFile(text: string): Map<string, User> {
  const users = new Map<string, User>();
  for (const [index, line] of text.split(/\r?\n/).entries()) {
    if (line === "") continue;
    const [token, username, uid, groups] = fieldsOf(line) ?? [];
    // The line is not quoted, because it holds a secret.
    if (username === undefined || uid === undefined)
      throw new UserError(`line ${index + 1} is not token,user,uid[,"groups"]`);
    if (!token) continue;
    const allGroups = new Set([...(groups?.split(",") ?? []), AUTHENTICATED]);
    users.set(token, { username, uid: uid || undefined, groups: [...allGroups] });
  }
  return users;
}
