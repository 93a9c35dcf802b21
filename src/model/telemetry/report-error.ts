/** Reports an error that no caller is waiting for. Never pass it a token or a Secret's value. */
export type ReportError = (context: string, error: unknown) => void;
