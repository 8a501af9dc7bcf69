/* Stands in for a microphone: a recording, with its quiet start repeated before and after it. */
#include <stdbool.h>

enum { kRecorded = 8000, kQuiet = 400, kLead = 8320 };

extern const float recording[kRecorded];
__asm__(".section .rodata\n.balign 4\nrecording: .incbin \"sound.raw\"\n.text");

bool listen(float* samples, int count) {
  static int heard;
  if (heard + count > 2 * kLead + kRecorded) return false;
  for (int i = 0; i < count; ++i, ++heard)
    samples[i] =
        recording[heard < kLead || heard >= kLead + kRecorded ? heard % kQuiet : heard - kLead];
  return true;
}
