// Elements are built from nodes and never from markup, so text stays text.

export type Child = Node | string | false | undefined;
export type Attributes = Record<string, string | number | boolean | undefined>;

function fill<E extends Element>(element: E, attributes: Attributes, children: Child[]): E {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : String(value));
  }
  show(element, ...children);
  return element;
}

export function show(element: Element, ...children: Child[]): void {
  element.replaceChildren(...children.filter((child) => child !== false && child !== undefined));
}

export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag: string, attributes: Attributes, ...children: Child[]): SVGElement {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** The second click of a double click does nothing. */
export function button(label: string, onClick: () => void, attributes: Attributes = {}): HTMLButtonElement {
  const element = h("button", { type: "button", ...attributes }, label);
  element.addEventListener("click", (event) => event.detail < 2 && onClick());
  return element;
}

export function form(
  attributes: Attributes,
  onSubmit: (values: Record<string, string>) => void,
  ...children: Child[]
): HTMLFormElement {
  const element = h("form", attributes, ...children);
  element.addEventListener("click", (event) => {
    const isSecondClick = event.detail > 1 && event.target instanceof HTMLButtonElement;
    if (isSecondClick) event.preventDefault();
  });
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    onSubmit(Object.fromEntries(new FormData(element)) as Record<string, string>);
  });
  return element;
}

export function field(label: string, control: HTMLElement, wide = false): HTMLElement {
  control.setAttribute("aria-label", label);
  return h("label", { class: wide ? "field wide" : "field" }, h("span", {}, label), control);
}

/** The empty choice reads as "any". What is chosen is always shown, so that no filter can be in force unseen. */
export function select(name: string, choices: string[], chosen = choices[0]): HTMLSelectElement {
  const options = [...new Set([...choices, chosen])];
  return h(
    "select",
    { name },
    ...options.map((value) => h("option", { value, selected: value === chosen }, value || "any")),
  );
}

export function link(label: string, href: string): HTMLElement {
  return h("a", { href }, label);
}

export function heading(title: string, ...tools: Child[]): HTMLElement {
  return h("div", { class: "heading" }, h("h1", { tabindex: -1 }, title), ...tools);
}

export function card(title: Child, ...children: Child[]): HTMLElement {
  return h("section", { class: "card" }, title ? h("h2", {}, title) : undefined, ...children);
}

export function tile(label: string, ...value: Child[]): HTMLElement {
  return card(label, h("p", { class: "figure" }, ...value));
}

export function badge(text: string | undefined, tone = text): HTMLElement {
  return h("span", { class: "badge", "data-tone": tone }, text);
}

/** An amount, and a bar of it if it has a cap. */
export function meter(
  label: string,
  used: number,
  cap: number | undefined,
  format: (n: number) => string,
): HTMLElement {
  const amount = h("span", {}, format(used));
  const element = h("div", { class: "meter" }, h("span", {}, label), amount);
  if (!cap) return element;
  const tone = used > 0.8 * cap ? "error" : "ok";
  amount.append(h("small", {}, ` of ${format(cap)}`));
  element.append(h("progress", { value: used, max: cap, "aria-label": label, "data-tone": tone }));
  return element;
}
