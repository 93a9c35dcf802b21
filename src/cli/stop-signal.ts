const signals = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Resolves when the user asks the process to stop. Later signals are ignored, because npm forwards Ctrl-C again. */
export function stopSignal(): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of signals) process.on(signal, () => resolve());
  });
}
