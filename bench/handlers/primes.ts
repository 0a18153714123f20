// The job of sdk/examples/wasm-c/primes.c, for ?n=1000000.
const below = 1_000_000;

export default {
  fetch(): Response {
    const composite = new Uint8Array(below);
    let primes = 0;
    for (let i = 2; i < below; i++) {
      if (composite[i]) continue;
      primes++;
      for (let j = i * i; j < below; j += i) composite[j] = 1;
    }
    return Response.json({ primes });
  },
};
