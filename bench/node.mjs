// Prints the median time that a bundled fetch handler takes on Node.
const { default: handler } = await import(process.argv[2]);
const times = [];
for (let round = 0; round < 9; round++) {
  const start = performance.now();
  await handler.fetch();
  times.push(performance.now() - start);
}
process.stdout.write(`${times.sort((a, b) => a - b)[4].toFixed(1)}ms`);
