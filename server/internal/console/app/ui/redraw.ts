// Drawing again must not cost a reader their focus, their selection or their place.

/** Makes one tree look like another, and replaces only the nodes that differ. */
export function patch(shown: Node, wanted: Node): void {
  const oldChildren = [...shown.childNodes];
  const newChildren = [...wanted.childNodes];
  for (const [i, child] of newChildren.entries()) {
    const old = oldChildren[i];
    if (!old) shown.appendChild(child);
    else if (old.cloneNode().isEqualNode(child.cloneNode())) patch(old, child);
    else old.replaceWith(child);
  }
  for (const extra of oldChildren.slice(newChildren.length)) extra.remove();
}

const focusable = "a, button, input, select, textarea, [data-key]";

/** What tells a control, or a row, from the others on its page. */
function keyOf(element: Element): string {
  const names = ["data-key", "name", "aria-label", "href"].map((attribute) => element.getAttribute(attribute));
  return `${element.tagName} ${names.find((name) => name !== null) ?? element.textContent}`;
}

/** If the change removes the focused control, its successor gets the focus, or else its row, or else the heading. */
export function keepingFocus(change: () => void): void {
  const focused = document.activeElement;
  const around = focused?.parentElement?.closest("[data-key]");
  const keys = [focused, around].flatMap((element) => (element ? [keyOf(element)] : []));
  change();
  if (!focused || focused.isConnected) return;
  const candidates = [...document.querySelectorAll<HTMLElement>(focusable)];
  const successors = keys.map((key) => candidates.find((candidate) => keyOf(candidate) === key));
  (successors.find(Boolean) ?? document.querySelector("h1"))?.focus({ preventScroll: true });
}

/** Makes a row or a card the place for the focus when a control inside it goes away. */
export function keyed(key: string, element: HTMLElement): HTMLElement {
  element.dataset.key = key;
  element.tabIndex = -1;
  return element;
}
