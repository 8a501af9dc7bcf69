/* Reads an 8x8 image of numbers from 0 to 16, and says which digit it shows. */
#include <stdalign.h>
#include <stdio.h>

#include "digits.h"

static alignas(DIGITS_ARENA_ALIGN) unsigned char arena[DIGITS_ARENA_BYTES];

int main(int argc, char** argv) {
  FILE* file = argc == 2 ? fopen(argv[1], "r") : NULL;
  float image[64], scores[10];
  for (int i = 0; i < 64; ++i) {
    if (!file || fscanf(file, "%f", &image[i]) != 1) {
      fputs("usage: example FILE, a text file of 64 numbers\n", stderr);
      return 2;
    }
    printf("%s%s", image[i] > 10 ? "##" : image[i] > 4 ? ".." : "  ", i % 8 == 7 ? "\n" : "");
  }
  fclose(file);

  if (digits_run(arena, image, scores) != 0) return 1;

  int best = 0;
  for (int digit = 1; digit < 10; ++digit) {
    if (scores[digit] > scores[best]) best = digit;
  }
  printf("This is a %d (probability %.3f).\n", best, (double)scores[best]);
  return 0;
}
