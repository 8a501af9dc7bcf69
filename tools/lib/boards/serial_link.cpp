// The board's end of the serial line: it gives the harness its input, and takes its output.
#include "ingot_harness.h"
#include "serial_frames.h"

extern const uint64_t harness_id;
int harness_main();

namespace {

using namespace ingot_serial;

Receiver question;
Frame answer;
Frame input;  // The last question that had data.
size_t taken;
bool isRunning;  // Otherwise the harness reads zeros, and so ends soon.
bool mustStart;

void sendAnswer() { send(answer, ingot_serial_write); }

// Until a new question comes. One that comes again has lost its answer.
void awaitQuestion() {
  for (;;) {
    const int byte = ingot_serial_read();
    if (byte < 0 || !question.take(static_cast<uint8_t>(byte))) continue;
    const Frame& asked = question.frame;
    if (asked.kind > kNext) continue;  // An echo.
    if (asked.number == answer.number && answer.kind >= kReady) {
      sendAnswer();
      continue;
    }
    mustStart = asked.kind == kStart;
    isRunning = isRunning && !mustStart && asked.number == answer.number + 1;
    if (mustStart || asked.size > 0) {
      input = asked;
      taken = 0;
    }
    answer.number = asked.number;
    answer.size = 0;
    return;
  }
}

void reply(Kind kind) {
  answer.kind = kind;
  sendAnswer();
  awaitQuestion();
}

#if defined(INGOT_OWN_CYCLES)
void startCounter() {}
#elif defined(__riscv)
void startCounter() {}
extern "C" uint32_t ingot_cycles() {
  uint32_t cycles;
  __asm__ volatile(".insn i 0x73, 2, %0, x0, -1280" : "=r"(cycles));  // csrr mcycle
  return cycles;
}
#elif defined(__ARM_ARCH_ISA_THUMB) && __ARM_ARCH_ISA_THUMB >= 2
// NOLINTNEXTLINE(performance-no-int-to-ptr): a register has a fixed address.
volatile uint32_t& reg(uintptr_t address) { return *reinterpret_cast<volatile uint32_t*>(address); }
void startCounter() {
  constexpr uintptr_t kDebugControl = 0xE000EDFC, kLock = 0xE0001FB0, kWatchControl = 0xE0001000;
  reg(kDebugControl) = reg(kDebugControl) | 1u << 24;
  reg(kLock) = 0xC5ACCE55;
  reg(kWatchControl) = reg(kWatchControl) | 1;
}
extern "C" uint32_t ingot_cycles() { return reg(0xE0001004); }
#else
#error "This core has no cycle counter: define INGOT_OWN_CYCLES, and ingot_cycles from a timer"
#endif

}  // namespace

void harness_read(void* data, size_t bytes) {
  for (size_t i = 0; i < bytes; ++i) {
    while (isRunning && taken == input.size) reply(kWant);
    static_cast<uint8_t*>(data)[i] = isRunning ? input.data[taken++] : 0;
  }
}

void harness_write(const void* data, size_t bytes) {
  for (size_t i = 0; i < bytes && isRunning; ++i) {
    answer.data[answer.size++] = static_cast<const uint8_t*>(data)[i];
    if (answer.size == Frame::kMostData) reply(kOutput);
  }
}

uint64_t harness_clock() {
  static uint64_t total;
  return total += static_cast<uint32_t>(ingot_cycles() - static_cast<uint32_t>(total));
}

int harness_call(int (*call)()) { return call(); }

void ingot_serve() {
  startCounter();
  for (awaitQuestion();;) {
    if (!mustStart) {
      reply(kIdle);
      continue;
    }
    isRunning = true;
    harness_write(&harness_id, sizeof harness_id);
    reply(kReady);
    harness_main();
    if (!isRunning) continue;
    isRunning = false;
    reply(kDone);
  }
}
