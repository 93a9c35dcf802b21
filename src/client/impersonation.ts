/** The fields of a kubeconfig's user that name someone to act as. */
export interface ImpersonationConfig {
  readonly as?: string;
  readonly "as-uid"?: string;
  readonly "as-groups"?: readonly string[] | null;
  readonly "as-user-extra"?: Readonly<Record<string, readonly string[] | null>> | null;
}

/** Node encodes headers as Latin-1, but the server reads UTF-8. */
const headerValue = (text: string) => Buffer.from(text).toString("latin1");

/** `encodeURIComponent` leaves round brackets, which a header's name cannot have. */
const headerName = (key: string) => encodeURIComponent(key).replaceAll("(", "%28").replaceAll(")", "%29");

export function impersonationHeaders(user: ImpersonationConfig): Record<string, string[]> {
  const extra = Object.entries(user["as-user-extra"] ?? {});
  const fields = Object.entries({
    user: user.as ? [user.as] : [],
    uid: user["as-uid"] ? [user["as-uid"]] : [],
    group: user["as-groups"],
    ...Object.fromEntries(extra.map(([key, values]) => [`extra-${headerName(key)}`, values])),
  });
  const headers: Record<string, string[]> = {};
  for (const [name, values] of fields) {
    if (!Array.isArray(values ?? []) || values?.some((value) => typeof value !== "string"))
      throw new Error("as and as-uid take a string, and as-groups and each key of as-user-extra a list of strings");
    if (values?.length) headers[`impersonate-${name}`] = values.map(headerValue);
  }
  if (!user.as && Object.keys(headers).length > 0)
    throw new Error("its user has as-uid, as-groups or as-user-extra, which need as");
  return headers;
}
