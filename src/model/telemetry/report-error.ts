/** Where faults go that no caller is waiting to hear of. Never pass it a token or a Secret's value. */
export type ReportError = (context: string, error: unknown) => void;
