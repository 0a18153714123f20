import type { DescMessage, MessageInitShape } from "@bufbuild/protobuf";
import type { Transport } from "@connectrpc/connect";
import { PaddockError, typed } from "./error.js";

interface Defaults {
  token: string;
  tenant: string;
  attempts: number;
}

/** Adds the token, the tenant, typed errors and retries. An interceptor could not: Connect rewraps its errors. */
export function withDefaults(inner: Transport, { token, tenant, attempts }: Defaults): Transport {
  const authorized = (init: HeadersInit | undefined): Headers => {
    const headers = new Headers(init);
    headers.set("authorization", `Bearer ${token}`);
    return headers;
  };
  const named = <I extends DescMessage>(schema: I, input: MessageInitShape<I>): MessageInitShape<I> =>
    schema.field.tenant && !(input as { tenant?: string }).tenant ? { ...input, tenant } : input;

  return {
    async unary(method, signal, timeoutMs, headers, input, values) {
      for (let attempt = 1; ; attempt++) {
        try {
          return await inner.unary(method, signal, timeoutMs, authorized(headers), named(method.input, input), values);
        } catch (caught) {
          const error = typed(caught);
          // Only where no handler has started. After a lost connection, one may have.
          if (!(error instanceof PaddockError && error.problem.retryable) || attempt >= attempts) throw error;
          await pause(error.problem.retryAfterMs, signal);
        }
      }
    },

    async stream(method, signal, timeoutMs, headers, input, values) {
      const requests = (async function* () {
        for await (const message of input) yield named(method.input, message);
      })();
      const response = await inner
        .stream(method, signal, timeoutMs, authorized(headers), requests, values)
        .catch(rethrow);
      const message = (async function* () {
        try {
          yield* response.message;
        } catch (error) {
          rethrow(error);
        }
      })();
      return { ...response, message };
    },
  };
}

function rethrow(error: unknown): never {
  throw typed(error);
}

/** Ends early on abort, which the next attempt then reports. */
export function pause(ms: number, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, ms);
    signal?.addEventListener("abort", end);
  });
}
