// https://nodejs.org/api/crypto.html: random values.
import { viewOf } from "../../web/base/idl";
import { nextTick } from "../../web/base/invocation";
import { fillRandom } from "../../web/crypto/host";
import { Buffer } from "../core/buffer";
import { coded, requireInteger } from "../core/errors";

/** Gives a result as Node does: to the callback if there is one. */
function deliver<T>(result: T, callback: unknown): T | undefined {
  if (typeof callback !== "function") return result;
  nextTick(() => callback(null, result));
}

export function randomFillSync<T>(target: T, offset = 0, size?: number): T {
  const unit = (target as Partial<Uint8Array>).BYTES_PER_ELEMENT ?? 1;
  fillRandom(viewOf(target).subarray(offset * unit, size === undefined ? size : (offset + size) * unit));
  return target;
}

export function randomBytes(size: number, callback?: unknown): Buffer | undefined {
  return deliver(randomFillSync(Buffer.alloc(requireInteger("size", size, 0, 2 ** 31 - 1))), callback);
}

/** Takes (min?, max, callback?). */
export function randomInt(...args: unknown[]): number | undefined {
  const [max, min = 0] = args.filter((argument) => typeof argument === "number").reverse();
  const range = max - min;
  if (!Number.isSafeInteger(min) || !Number.isSafeInteger(max) || range <= 0 || range >= 2 ** 48) {
    throw coded(new RangeError("randomInt takes integers, with max above min by less than 2^48"), "ERR_OUT_OF_RANGE");
  }
  // A draw from the last, partial multiple of the range would favour small results.
  let draw: number;
  do draw = randomFillSync(new Uint8Array(6)).reduce((value, byte) => value * 256 + byte, 0);
  while (draw >= 2 ** 48 - (2 ** 48 % range));
  return deliver(min + (draw % range), args.at(-1));
}
