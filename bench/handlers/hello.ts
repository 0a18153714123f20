export default {
  fetch(request: Request): Response {
    const { searchParams } = new URL(request.url);
    return Response.json({ greeting: `Hello, ${searchParams.get("name") ?? "world"}` });
  },
};
