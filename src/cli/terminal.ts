import type { ReportError } from "../model/telemetry/report-error.ts";
import { describeFailure, printable } from "../wire/terminal-text.ts";

export function printError(message: string): void {
  process.stderr.write(`wherry: ${printable(message)}\n`);
}

export const reportError: ReportError = (context, error) => printError(`${context}: ${describeFailure(error)}`);

export function describeSkippedFiles(count: number): string {
  return `passed over ${count} ${count === 1 ? "file that is no manifest" : "files that are no manifests"}`;
}
