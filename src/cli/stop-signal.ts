const signals = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Resolves when the user asks the process to stop. Later requests are absorbed: npm passes Ctrl-C on a second time. */
export function stopSignal(): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of signals) process.on(signal, () => resolve());
  });
}
