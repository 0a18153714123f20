// An app of the size that people deploy: a router, a validator and two vendors' clients.
import { Hono } from "hono";
import OpenAI from "openai";
import Stripe from "stripe";
import { z } from "zod";

const Item = z.object({ sku: z.string(), count: z.number().int().positive() });
const vendors = { payments: new Stripe("sk_test_unused"), model: new OpenAI({ apiKey: "unused" }) };

export default new Hono().post("/h", async (c) => c.json([Item.parse(await c.req.json()), Object.keys(vendors)]));
