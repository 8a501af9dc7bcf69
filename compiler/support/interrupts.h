// The signals that ask ingot to end.
#pragma once

#include <csignal>

namespace ingot {

#if defined(_WIN32)

constexpr int kInterrupts[] = {SIGINT, SIGTERM, SIGBREAK};

// Windows cannot hold signals back.
struct [[maybe_unused]] UninterruptedScope {};

#else

constexpr int kInterrupts[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXCPU};

// Holds back interrupts, so that what has been begun is not left in part.
class UninterruptedScope {
 public:
  UninterruptedScope() {
    sigset_t interrupts;
    sigemptyset(&interrupts);
    for (const int signal : kInterrupts) sigaddset(&interrupts, signal);
    sigprocmask(SIG_BLOCK, &interrupts, &before_);
  }
  ~UninterruptedScope() { sigprocmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_;
};

#endif

}  // namespace ingot
