/**
 * Yields the items of every page of a list.
 *
 * ```ts
 * for await (const mount of all((pageToken) => paddock.mounts.listMounts({ pageToken }), (page) => page.mounts))
 * ```
 */
export async function* all<Page extends { nextPageToken: string }, Item>(
  list: (pageToken: string) => Promise<Page>,
  items: (page: Page) => Item[],
): AsyncGenerator<Item> {
  let pageToken = "";
  do {
    const page = await list(pageToken);
    yield* items(page);
    pageToken = page.nextPageToken;
  } while (pageToken);
}
