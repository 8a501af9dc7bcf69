#include "tools/lib/harness/child.h"

#if !defined(_WIN32)

#include <fcntl.h>
#include <llvm/ADT/ScopeExit.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

#include "compiler/support/interrupts.h"

extern "C" char** environ;  // NOLINT(readability-redundant-declaration): macOS has it in no header.

namespace ingot {
namespace {

// For a compiler to remove its temporary files.
constexpr unsigned kGraceSeconds = 2;

// It leads a process group, since a compiler's driver passes no signal on to its own children.
// Gives an error number.
int spawn(pid_t& child, llvm::ArrayRef<std::string> command, const Streams& streams) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, streams.input.c_str(), O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, streams.output.c_str(), O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, streams.errors.c_str(), O_WRONLY, 0);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
  std::vector<char*> words;
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  const int failure = posix_spawn(&child, words[0], &files, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return failure;
}

// The end of a child or of its time, and the interrupts that the caller has not had ignored.
sigset_t awaitedSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCHLD);
  sigaddset(&signals, SIGALRM);
  for (const int signal : kInterrupts) {
    struct sigaction action = {};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&signals, signal);
  }
  return signals;
}

// Gives SIGCHLD once the child has ended, an interrupt, or SIGALRM after the timeout.
int await(pid_t child, const sigset_t& signals, unsigned seconds, int& status) {
  alarm(seconds);
  int signal = SIGCHLD;
  while (signal == SIGCHLD && waitpid(child, &status, WNOHANG) == 0) sigwait(&signals, &signal);
  alarm(0);
  return signal;
}

}  // namespace

Ending runChild(llvm::ArrayRef<std::string> command, const Streams& streams,
                unsigned timeoutSeconds) {
  const sigset_t signals = awaitedSignals();
  sigset_t before;
  // Without a handler, macOS drops the first, and an alarm that comes too late would end ingot.
  for (const int signal : {SIGCHLD, SIGALRM}) std::signal(signal, [](int) {});
  sigprocmask(SIG_BLOCK, &signals, &before);
  const auto restore = llvm::make_scope_exit([&] { sigprocmask(SIG_SETMASK, &before, nullptr); });

  pid_t child = 0;
  if (const int failure = spawn(child, command, streams)) return {std::strerror(failure)};
  int status = 0;
  if (const int signal = await(child, signals, timeoutSeconds, status); signal != SIGCHLD) {
    killpg(child, SIGTERM);
    await(child, signals, kGraceSeconds, status);
    killpg(child, SIGKILL);
    if (signal == SIGALRM) return {str("it did not end in ", timeoutSeconds, " seconds")};
    return {"it was interrupted", signal};
  }
  if (WIFSIGNALED(status)) return {strsignal(WTERMSIG(status))};
  return {WEXITSTATUS(status) ? str("exit status ", WEXITSTATUS(status)) : ""};
}

}  // namespace ingot

#endif
