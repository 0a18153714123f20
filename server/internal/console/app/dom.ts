// Elements are built from nodes and never from markup, so text stays text.

export type Child = Node | string | false | undefined;
type Attributes = Record<string, string | number | boolean | undefined>;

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

export function button(label: string, onClick: () => void, attributes: Attributes = {}): HTMLButtonElement {
  const element = h("button", { type: "button", ...attributes }, label);
  element.addEventListener("click", onClick);
  return element;
}

export function form(
  attributes: Attributes,
  onSubmit: (values: Record<string, string>) => void,
  ...children: Child[]
): HTMLFormElement {
  const element = h("form", attributes, ...children);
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

/** The empty choice reads as "any". */
export function select(name: string, choices: string[], chosen = ""): HTMLSelectElement {
  return h(
    "select",
    { name },
    ...choices.map((value) => h("option", { value, selected: value === chosen }, value || "any")),
  );
}

export function card(title: Child, ...children: Child[]): HTMLElement {
  return h("section", { class: "card" }, h("h2", {}, title), ...children);
}

export function table(headings: string[], rows: HTMLElement[], empty: string): HTMLElement {
  if (!rows.length) return h("p", { class: "empty" }, empty);
  const head = h("thead", {}, h("tr", {}, ...headings.map((heading) => h("th", { scope: "col" }, heading))));
  return h("table", {}, head, h("tbody", {}, ...rows));
}

export function row(...cells: Child[]): HTMLElement {
  return h("tr", {}, ...cells.map((cell) => h("td", {}, cell)));
}

export function badge(text: string | undefined, tone = text): HTMLElement {
  return h("span", { class: "badge", "data-tone": tone }, text);
}

export function traceLink(traceId = ""): HTMLElement {
  // Ids that the server makes start with the time, so it is the end that tells them apart.
  return h(
    "a",
    { class: "mono", href: `#/trace?${new URLSearchParams({ id: traceId })}`, title: traceId },
    `…${traceId.slice(-8)}`,
  );
}
