#include <unistd.h>

int main(void) {
  static const char answer[] = "Content-Type: text/plain\n\nHello, world";
  write(STDOUT_FILENO, answer, sizeof answer - 1);
}
