import { buffer } from "node:stream/consumers";
import manifest from "../../../package.json" with { type: "json" };
import type { MigrationOptions } from "../../migrate/document.ts";
import {
  type FileWithDiff,
  findingLines,
  jsonReport,
  sarifReport,
  summaryLines,
  withDiff,
} from "../../migrate/formats.ts";
import { migrateBytes, migratePaths, write } from "../../migrate/index.ts";
import { liveSelectors } from "../../migrate/live.ts";
import type { DefaultsLevel } from "../../migrate/object-migration.ts";
import { type FileResult, totalsOf } from "../../migrate/report.ts";
import { UserError } from "../../model/meta/errors.ts";
import { DEFAULT_MINOR } from "../../model/release/release.ts";
import { realClock } from "../../time/real-clock.ts";
import { describeFailure, printable, printableLine } from "../../wire/terminal-text.ts";
import type { KubeVersionFlag } from "../cluster-flags.ts";
import { printError } from "../terminal.ts";

interface MigrateFlags extends KubeVersionFlag {
  readonly write?: boolean;
  readonly check?: boolean;
  readonly defaults: DefaultsLevel;
  readonly live?: boolean;
  readonly output: "text" | "json" | "sarif";
}

const PROGRESS_INTERVAL_MS = 100;
const colours = { error: 31, warning: 33, "-": 31, "+": 32, "@": 36 };
const stdin = { path: "-", name: "<stdin>", diffName: "stdin", isNamed: true };

export async function migrate(paths: string[], flags: MigrateFlags): Promise<void> {
  try {
    const isFilter = paths.includes("-");
    if (isFilter && (paths.length > 1 || flags.write))
      throw new UserError("- filters standard input to standard output, so it takes no other path and no --write");
    const planned = await withSettings(flags, async (settings) =>
      isFilter ? [await migrateBytes(stdin, await buffer(process.stdin), settings)] : withProgress(paths, settings),
    );
    const files = flags.write ? planned.map(write) : planned;
    print(files, flags, isFilter);
    const { unreadableFiles, errors, changedFiles } = totalsOf(files);
    process.exitCode = unreadableFiles > 0 ? 2 : errors > 0 || (flags.check && changedFiles > 0) ? 1 : 0;
  } catch (error) {
    // Status 1 means that the files were checked and need work, so a failure exits with 2.
    printError(describeFailure(error));
    process.exitCode = 2;
  }
}

async function withSettings<T>(
  { kubeVersion: target = DEFAULT_MINOR, defaults, live }: MigrateFlags,
  work: (settings: MigrationOptions) => Promise<T>,
): Promise<T> {
  if (!live) return work({ target, defaults, clock: realClock });
  const [{ httpClient }, { HttpTransport }, { readKubeconfig }] = await Promise.all([
    import("../../client/http-client.ts"),
    import("../../client/http-transport.ts"),
    import("../../client/kubeconfig.ts"),
  ]);
  const context = await readKubeconfig();
  const transport = new HttpTransport({ ...context, usesHttp1: true }, realClock);
  try {
    const liveSelectorOf = liveSelectors(httpClient(transport, "wherry"), context.namespace);
    return await work({ target, defaults, clock: realClock, liveSelectorOf });
  } finally {
    transport.close();
  }
}

async function withProgress(paths: string[], settings: MigrationOptions): Promise<FileResult[]> {
  if (!process.stderr.isTTY) return migratePaths(paths, settings);
  let shownAtMs = 0;
  try {
    return await migratePaths(paths, settings, (done, total) => {
      if (done < total && Date.now() - shownAtMs < PROGRESS_INTERVAL_MS) return;
      shownAtMs = Date.now();
      process.stderr.write(`\r${done} of ${total} files`);
    });
  } finally {
    process.stderr.write("\r\x1b[K");
  }
}

function print(results: readonly FileResult[], flags: MigrateFlags, isFilter: boolean): void {
  const { write: written = false, check = false, output } = flags;
  const showsDiffs = output === "json" || (output === "text" && !check && !written && !isFilter);
  const files: readonly FileWithDiff[] = showsDiffs ? results.map(withDiff) : results;
  if (output !== "text") {
    const report = output === "json" ? jsonReport(files, written) : sarifReport(files, written, manifest.version);
    // `printable` writes control characters as \u escapes, so the result is still valid JSON.
    process.stdout.write(`${printable(JSON.stringify(report, undefined, 2))}\n`);
    return;
  }
  if (!check && !written) {
    const bytes = Buffer.concat(files.flatMap(({ after, diff }) => (isFilter ? [after] : diff ? [diff] : [])));
    process.stdout.write(process.stdout.isTTY ? forTerminal(bytes.toString(), !isFilter) : bytes);
  }
  const findings = findingLines(files, check).map(
    ({ place, level, text }) =>
      `${printableLine(place)}: ${coloured(level, level, process.stderr)}: ${printableLine(text)}`,
  );
  const summary = summaryLines(files, written || (isFilter && !check)).map(printableLine);
  process.stderr.write(`${[...findings, ...summary].join("\n")}\n`);
}

function coloured(text: string, key: string, stream: NodeJS.WriteStream): string {
  const code = colours[key as keyof typeof colours];
  return code && stream.isTTY && !process.env.NO_COLOR ? `\x1b[${code}m${text}\x1b[0m` : text;
}

function forTerminal(text: string, isDiff: boolean): string {
  const lines = text.split(/\r?\n/).map((line) => line.split("\t").map(printable).join("\t"));
  return lines.map((line) => (isDiff ? coloured(line, line.charAt(0), process.stdout) : line)).join("\n");
}
