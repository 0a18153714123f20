// Fails with "limit_exceeded": nothing ever moves on to the next page.
const pages = [["a", "b"], ["c"]];

export default () => {
  console.log("counting", pages.length, "pages");
  const cursor = { page: 0, rows: 0 };
  while (cursor.page < pages.length) cursor.rows += pages[cursor.page].length;
  return { rows: cursor.rows };
};
