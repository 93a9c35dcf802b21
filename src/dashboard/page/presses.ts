const isOnButton = ({ target }: Event) => target instanceof Element && target.closest("button") !== null;

function ignore(event: Event): void {
  event.preventDefault();
  event.stopPropagation();
}

/**
 * Makes a double click, or a key that is held down, one press. The page changes within milliseconds of the first, so the
 * second would reach the opposite action, such as Revive in place of Kill, or whatever lay under a dialog.
 */
export function ignoreRepeatedPresses(): void {
  addEventListener("click", (event) => event.detail > 1 && isOnButton(event) && ignore(event), { capture: true });
  addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && isOnButton(event) && ignore(event), {
    capture: true,
  });
}
