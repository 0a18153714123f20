// The address holds the whole view: `#/PAGE?tenant=NAME&FILTER=VALUE`.

export type Query = Record<string, string | number | undefined>;

export interface Address {
  page: string;
  query: Record<string, string | undefined>;
}

export function currentAddress(): Address {
  const [page, ...search] = location.hash.replace(/^#\/?/, "").split("?");
  return { page, query: Object.fromEntries(new URLSearchParams(search.join("?"))) };
}

/** Leaves out what is empty. */
export function withQuery(path: string, query: Query): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return given.length ? `${path}?${new URLSearchParams(given)}` : path;
}

/** The address of a page, in the tenant that is on show unless the query names another. */
export function addressOf(page: string, query: Query = {}): string {
  return withQuery(`#/${page}`, { tenant: currentAddress().query.tenant, ...query });
}

/** The address on show, with some of its query changed. */
export function addressWith(changes: Query): string {
  const { page, query } = currentAddress();
  return addressOf(page, { ...query, ...changes });
}

/** Shows the same page with another query, as a step that Back undoes. */
export function go(query: Query): void {
  history.pushState(null, "", addressOf(currentAddress().page, query));
  dispatchEvent(new HashChangeEvent("hashchange"));
}
