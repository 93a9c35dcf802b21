/** Matches whole texts against a pattern in which `*` stands for any text. It takes linear time, as a RegExp would not. */
export function wildcardMatcher(pattern: string): (text: string) => boolean {
  const [first = "", ...rest] = pattern.split("*");
  const last = rest.pop();
  return (text) => {
    if (last === undefined) return text === first;
    if (!text.startsWith(first)) return false;
    let end = first.length;
    for (const part of rest) {
      const start = text.indexOf(part, end);
      if (start < 0) return false;
      end = start + part.length;
    }
    return text.endsWith(last) && text.length - last.length >= end;
  };
}
