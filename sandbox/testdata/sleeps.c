// Sleeps in each way that WASI has, and prints how far the clock moved, in whole hours' worth of seconds.
#include <poll.h>
#include <stdio.h>
#include <time.h>
#include <wasi/api.h>

static long sleep_on(clockid_t clock, int flags, long seconds) {
  struct timespec before, until = {seconds, 0}, after;
  clock_gettime(clock, &before);
  if (flags == TIMER_ABSTIME) until = (struct timespec){before.tv_sec + seconds, before.tv_nsec};
  if (clock_nanosleep(clock, flags, &until, NULL) != 0) return -1;
  clock_gettime(clock, &after);
  return (after.tv_sec - before.tv_sec) / 3600 * 3600;
}

int main(void) {
  printf("Content-Type: text/plain\n\n");
  printf("realtime %ld, ", sleep_on(CLOCK_REALTIME, TIMER_ABSTIME, 3600));
  printf("monotonic %ld, ", sleep_on(CLOCK_MONOTONIC, TIMER_ABSTIME, 3600));
  printf("past %ld, ", sleep_on(CLOCK_REALTIME, TIMER_ABSTIME, -3600));
  printf("relative %ld, ", sleep_on(CLOCK_MONOTONIC, 0, 3600));

  __wasi_subscription_t timers[2] = {
      {.userdata = 0, .u.u.clock.timeout = 9000000000},
      {.userdata = 1, .u.u.clock.timeout = 1000000000},
  };
  __wasi_event_t events[2];
  __wasi_size_t fired;
  if (__wasi_poll_oneoff(timers, events, 2, &fired) != 0) return 1;
  printf("earliest %d of %d, ", (int)events[0].userdata, (int)fired);

  struct pollfd input = {.fd = 0, .events = POLLIN};
  printf("stdin %d", poll(&input, 1, 1000));
}
