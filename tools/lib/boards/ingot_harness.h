/* What a project of yours supplies and calls, so that `ingot verify --serial` and `ingot bench
   --serial` can run a model on its board. Add the .cpp files of this folder to that project. */
#ifndef INGOT_HARNESS_H
#define INGOT_HARNESS_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Yours: the next byte from the serial port, or -1 if none has come. */
int ingot_serial_read(void);
/* Yours: sends a byte, and may wait for room. */
void ingot_serial_write(uint8_t byte);
/* Yours if INGOT_OWN_CYCLES is defined, as it must be on a core without a cycle counter. It may
 * wrap. */
uint32_t ingot_cycles(void);

/* Call it once the clocks, the FPU and the port are set up. It does not return. */
void ingot_serve(void);

#ifdef __cplusplus
}
#endif

#endif
