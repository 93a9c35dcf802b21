// Zones come from `Intl`, which takes 20 ms to load its data. Nothing here touches it until a zone is named.

/** How far a zone's wall clock is ahead of UTC at an instant, in milliseconds. */
export type UtcOffset = (atMs: number) => number;

const formats = new Map<string, Intl.DateTimeFormat>();

function formatIn(timeZone: string): Intl.DateTimeFormat {
  return formats.get(timeZone) ?? new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" });
}

/** `Intl` also knows Java's abbreviations, such as PST and IST, which the tz database does not. */
const threeLetterZones = "CET EET EST GMT HST MET MST PRC ROC ROK UCT UTC WET".split(" ");

/** Whether the name is in the tz database, with exactly that capitalisation. */
export function isTimeZone(name: string): boolean {
  if (!/^[A-Z][\w+-]*(\/[A-Z][\w+-]*)*$/.test(name) || name.startsWith("SystemV/")) return false;
  if (name.length === 3 && !threeLetterZones.includes(name)) return false;
  try {
    const { timeZone } = formatIn(name).resolvedOptions();
    return timeZone === name || timeZone.toLowerCase() !== name.toLowerCase();
  } catch (error) {
    if (error instanceof RangeError) return false;
    throw error;
  }
}

export function utcOffsetIn(timeZone: string): UtcOffset {
  const format = formatIn(timeZone);
  formats.set(timeZone, format);
  return (atMs) => {
    const [, sign, hours = 0, minutes = 0] = /GMT([+−-])(\d+):(\d+)/.exec(format.format(atMs)) ?? [];
    const aheadMs = (Number(hours) * 60 + Number(minutes)) * 60_000;
    return sign === "+" ? aheadMs : -aheadMs;
  };
}
