/* Says which digit an 8x8 image shows. */
#include <stdalign.h>

#include "digits.h"

void print(const char* text);

static alignas(DIGITS_ARENA_ALIGN) unsigned char arena[DIGITS_ARENA_BYTES];

/* clang-format off */
static const float image[64] = {
     0,  0, 11, 16, 15,  3,  0,  0,
     0,  5, 16, 12, 11, 13,  0,  0,
     0,  3, 13,  1,  5, 15,  0,  0,
     0,  0,  0,  0, 12, 11,  0,  0,
     0,  0,  0,  1, 16,  7,  0,  0,
     0,  0,  0, 10, 15,  0,  0,  0,
     0,  0, 12, 16, 16, 11,  1,  0,
     0,  0, 13, 13,  8, 13, 16,  8,
};
/* clang-format on */

int main(void) {
  float scores[10];
  if (digits_run(arena, image, scores) != 0) return 1;

  int best = 0;
  for (int digit = 1; digit < 10; ++digit) {
    if (scores[digit] > scores[best]) best = digit;
  }
  const char label[] = {(char)('0' + best), '\n', '\0'};
  print("This is a ");
  print(label);
  return 0;
}
