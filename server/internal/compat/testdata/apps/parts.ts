/** Gives a second line only once the gate opens, which the test does when it has read the first. */
export async function* parts() {
  yield "first\n";
  yield await (await fetch(process.env.URL)).text();
}
