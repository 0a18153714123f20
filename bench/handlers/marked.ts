import { marked } from "marked";

const section = "## Release\n\nNow with **limits**, see [the notes](https://example.com).\n\n1. one\n2. two\n\n";

export default {
  fetch: (): Response => new Response(marked.parse(section.repeat(20), { async: false })),
};
