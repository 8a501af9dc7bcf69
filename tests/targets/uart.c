/* The project around the harness, for QEMU's mps2-an386, which has no cycle counter. */
#include "ingot_harness.h"

static volatile uint32_t* const uart = (volatile uint32_t*)0x40004000;
static volatile uint32_t* const timer = (volatile uint32_t*)0x40000000;
enum { kData, kState, kControl, kDivider = 4 };

int ingot_serial_read(void) { return uart[kState] & 2 ? (int)(uart[kData] & 255) : -1; }

void ingot_serial_write(uint8_t byte) {
  while (uart[kState] & 1) continue;
  uart[kData] = byte;
}

#ifdef INGOT_OWN_CYCLES
uint32_t ingot_cycles(void) { return ~timer[1]; }
#endif

int main(void) {
  uart[kDivider] = 16;
  uart[kControl] = 3;
  (void)uart[kData]; /* QEMU goes on receiving only after a read. */
  timer[2] = ~0u;
  timer[0] = 1;
  for (const char* text = "booting~}\r\n"; *text; ++text) ingot_serial_write((uint8_t)*text);
  ingot_serve();
}
