const isOnButton = ({ target }: Event) => target instanceof Element && target.closest("button") !== null;

function ignore(event: Event): void {
  event.preventDefault();
  event.stopPropagation();
}

/**
 * Makes a double click on a button, or a key that is held down, one press. The page changes within milliseconds of the
 * first, so the second would reach whatever has taken the button's place: Revive after Kill, or a dialog's checkbox.
 */
export function ignoreRepeatedPresses(): void {
  let hasBegunOnButton = false;
  function onMouse(event: MouseEvent): void {
    if (event.detail === 1 && event.type === "mousedown") hasBegunOnButton = isOnButton(event);
    if (event.detail > 1 && hasBegunOnButton) ignore(event);
  }
  function onKey(event: KeyboardEvent): void {
    if (event.repeat && event.key === "Enter" && isOnButton(event)) ignore(event);
  }
  addEventListener("mousedown", onMouse, { capture: true });
  addEventListener("click", onMouse, { capture: true });
  addEventListener("keydown", onKey, { capture: true });
}
