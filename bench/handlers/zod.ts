import { z } from "zod";

const Signup = z.object({
  name: z.string().min(1),
  seats: z.number().int().positive(),
  teams: z.array(z.object({ slug: z.string() })),
});

export default {
  fetch: (): Response => Response.json(Signup.parse({ name: "Ada", seats: 3, teams: [{ slug: "core" }] })),
};
