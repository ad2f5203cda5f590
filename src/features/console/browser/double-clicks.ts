/**
 * A button often changes the page, and another button then stands under the pointer: the next dead letter's, say. So
 * the second half of a double click does nothing, anywhere in the console.
 */

/** Slower or less exact than the browser's own idea of a double click, which a finger or a remote desktop misses. */
const SAME_CLICK = { withinMs: 1000, withinPx: 12 };

interface Click {
  control: Element;
  event: MouseEvent;
}

function isSecondHalf({ control, event }: Click, first: Click): boolean {
  if (event.detail > 1) return true;

  const distance = Math.hypot(event.clientX - first.event.clientX, event.clientY - first.event.clientY);
  const isSoon = event.timeStamp - first.event.timeStamp < SAME_CLICK.withinMs;

  return control !== first.control && isSoon && distance <= SAME_CLICK.withinPx;
}

export function ignoreDoubleClicks(): void {
  let onButton: Click | undefined;

  const look = (event: MouseEvent): void => {
    const control = (event.target as Element).closest('button, a');

    // A click that the keyboard or a script made has no count.
    if (!control || event.detail === 0) return;

    if (onButton && isSecondHalf({ control, event }, onButton)) {
      event.preventDefault();
      event.stopPropagation();
    } else {
      onButton = control.matches('button') ? { control, event } : undefined;
    }
  };

  document.addEventListener('click', look, { capture: true });
}
