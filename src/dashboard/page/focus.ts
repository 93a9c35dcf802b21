import { useLayoutEffect } from "preact/hooks";

export function focusSearchOnSlash(): void {
  addEventListener("keydown", (event) => {
    const isTyping = event.target instanceof Element && event.target.matches("input, textarea, select");
    const search = document.querySelector<HTMLElement>("input[type=search]");
    if (event.key !== "/" || isTyping || !search) return;
    event.preventDefault();
    search.focus();
  });
}

/**
 * Keeps the keyboard's place when a render moves or removes the focused element, as a rollback does to its button. The
 * focus goes back to the element, or else to its card, or else to the top of the view.
 */
export function useKeptFocus(): void {
  const focused = document.activeElement;
  const places = [focused, focused?.closest("section"), focused?.closest("main")];
  useLayoutEffect(() => {
    if (focused === document.body || document.activeElement !== document.body) return;
    const place = places.find((each) => each?.isConnected);
    if (place instanceof HTMLElement) place.focus({ preventScroll: true });
  });
}
