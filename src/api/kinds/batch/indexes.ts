export type Interval = readonly [first: number, last: number];

/** Reads completion indexes such as `1,3-5`. If they are malformed, it returns the problem instead. */
export function parseIndexes(text: string, completions: number): Interval[] | string {
  const intervals: Interval[] = [];
  for (const part of text ? text.split(",") : []) {
    const [, first, last] = /^\+?(\d+)(?:-\+?(\d+))?$/.exec(part) ?? [];
    if (first === undefined) return `"${part}" is neither an index nor a range of them`;
    const interval = [Number(first), Number(last ?? first)] as const;
    if (interval[1] >= completions) return `"${part}" must be below the number of completions`;
    const isRising = interval[0] > (intervals.at(-1)?.[1] ?? -1) && (last === undefined || interval[1] > interval[0]);
    if (!isRising) return `"${part}" is out of order`;
    intervals.push(interval);
  }
  return intervals;
}

export const countIndexes = (intervals: readonly Interval[]) =>
  intervals.reduce((sum, [first, last]) => sum + last - first + 1, 0);

/** Whether two lists of intervals overlap. Both are in rising order, so one pass over each is enough. */
export function overlap(a: readonly Interval[], b: readonly Interval[]): boolean {
  let position = 0;
  return a.some(([first, last]) => {
    while ((b[position]?.[1] ?? first) < first) position++;
    return (b[position]?.[0] ?? Infinity) <= last;
  });
}
