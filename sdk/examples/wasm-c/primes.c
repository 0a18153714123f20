// This handler counts the primes below ?n=, and uses one import of paddock_v1.
//
//   clang --target=wasm32-wasi -O2 -g -o primes.wasm sdk/examples/wasm-c/primes.c
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__attribute__((import_module("paddock_v1"), import_name("log")))
int paddock_log(int level, const char *text, int length);

enum { WARN = 2 };

static long count_primes(long below) {
  char *composite = calloc(below, 1);
  long count = 0;
  for (long i = 2; i < below; i++) {
    if (composite[i]) continue;
    count++;
    for (long long j = (long long)i * i; j < below; j += i) composite[j] = 1;
  }
  return count;
}

int main(void) {
  long below;
  if (sscanf(getenv("QUERY_STRING"), "n=%ld", &below) != 1 || below < 0) {
    const char *line = "a request without a usable n";
    paddock_log(WARN, line, strlen(line));
    printf("Status: 400\nContent-Type: text/plain\n\nAsk for ?n=1000\n");
    return 0;
  }
  printf("Content-Type: application/json\n\n{\"primes\":%ld}", count_primes(below));
}
