// The formats of names, keys and values. Each check returns what is wrong: upstream reports one error per rule broken.

export type Format = (text: string) => string[];

function format(lengthMax: number, pattern: RegExp, advice: string): Format {
  return (text) => {
    const problems = text.length > lengthMax ? [`must be no more than ${lengthMax} characters`] : [];
    if (!pattern.test(text)) problems.push(advice);
    return problems;
  };
}

const ends = "and must start and end with an alphanumeric character";
const label = "[a-z0-9](?:[-a-z0-9]*[a-z0-9])?";

export const dnsLabel = format(
  63,
  new RegExp(`^${label}$`),
  `a lowercase RFC 1123 label must consist of lower case alphanumeric characters or '-', ${ends}`,
);

export const dnsSubdomain = format(
  253,
  new RegExp(`^${label}(?:\\.${label})*$`),
  `a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.', ${ends}`,
);

export const dns1035Label = format(
  63,
  /^[a-z](?:[-a-z0-9]*[a-z0-9])?$/,
  "a DNS-1035 label must consist of lower case alphanumeric characters or '-', start with a letter, and end with an alphanumeric character",
);

const word = /^[A-Za-z0-9](?:[-A-Za-z0-9_.]*[A-Za-z0-9])?$/;
const wordAdvice = `must consist of alphanumeric characters, '-', '_' or '.', ${ends}`;
const wordFormat = format(63, word, wordAdvice);

export const labelValue: Format = (text) => (text === "" ? [] : wordFormat(text));

/** A label key or the like: `app`, or `example.com/app`. */
export const qualifiedName: Format = (text) => {
  const parts = text.split("/");
  if (parts.length > 2) return [`a qualified name ${wordAdvice}, with an optional DNS subdomain prefix and '/'`];
  const name = parts.pop() ?? "";
  const [prefix] = parts;
  const prefixProblems = prefix === undefined ? [] : prefix === "" ? ["must be non-empty"] : dnsSubdomain(prefix);
  const nameProblems = [...(name === "" ? ["must be non-empty"] : []), ...wordFormat(name)];
  return [
    ...prefixProblems.map((problem) => `prefix part ${problem}`),
    ...nameProblems.map((problem) => `name part ${problem}`),
  ];
};

/** The format of a name that only has to be usable as a segment of a URL path. */
export const pathSegment: Format = (text) => {
  if (text === "." || text === "..") return [`may not be '${text}'`];
  return ["/", "%"].filter((character) => text.includes(character)).map((each) => `may not contain '${each}'`);
};
