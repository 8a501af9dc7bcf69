/* From reset to main. Generated code has no constructors, so there are none to run. */
#include <stdint.h>

extern uint32_t stack_top[], data_image[], data_begin[], data_end[], bss_begin[], bss_end[];
int main(void);

/* Asks the debugger, or the emulator, for a service. */
static void semihost(uint32_t operation, const void* argument) {
  register uint32_t r0 __asm__("r0") = operation;
  register const void* r1 __asm__("r1") = argument;
  __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
}

void print(const char* text) { semihost(0x04, text); }

static void stop(int status) {
  const uint32_t exit[] = {0x20026, (uint32_t)status};
  for (;;) semihost(0x20, exit);
}

static void fault(void) { stop(2); }

void reset(void) {
  *(volatile uint32_t*)0xE000ED88 = 0xF << 20; /* Turns the FPU on. */
  __asm__ volatile("dsb\n isb" ::: "memory");
  const uint32_t* from = data_image;
  for (uint32_t* to = data_begin; to < data_end; ++to) *to = *from++;
  for (uint32_t* to = bss_begin; to < bss_end; ++to) *to = 0;
  stop(main());
}

__attribute__((section(".vectors"), used)) static const struct {
  uint32_t* stack;
  void (*handlers[3])(void);
} vectors = {stack_top, {reset, fault, fault}};
