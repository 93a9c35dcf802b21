// The link's secret. All tabs share it, so opening a new link in one of them reconnects the others.

const KEY = "secret";

/** Moves the link's secret into storage, and out of the address bar. */
export function keepSecret(): void {
  const secret = /^#secret=([\w-]+)$/.exec(location.hash)?.[1];
  if (!secret) return;
  localStorage.setItem(KEY, secret);
  history.replaceState(null, "", "#/");
}

export const storedSecret = () => localStorage.getItem(KEY) ?? "none";
