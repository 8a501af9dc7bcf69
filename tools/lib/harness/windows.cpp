// child.h and serial_port.h for Windows.
#if defined(_WIN32)

#include <llvm/Support/Program.h>

#include "tools/lib/harness/child.h"
#include "tools/lib/harness/serial_port.h"

namespace ingot {

// The console passes an interrupt on to the child by itself.
Ending runChild(llvm::ArrayRef<std::string> command, const Streams& streams,
                unsigned timeoutSeconds) {
  const std::vector<StringRef> words(command.begin(), command.end());
  std::string failure;
  const int status = llvm::sys::ExecuteAndWait(words.front(), words, std::nullopt,
                                               {streams.input, streams.output, streams.errors},
                                               timeoutSeconds, 0, &failure);
  return {status == 0 || !failure.empty() ? failure : str("exit status ", status)};
}

SerialPort::SerialPort(std::string path, int64_t baud) : path_(std::move(path)), baud_(baud) {
  throw Error("--serial is not implemented for Windows", "run ingot under WSL");
}
SerialPort::~SerialPort() = default;
void SerialPort::write(StringRef) {}
std::string SerialPort::read(std::chrono::milliseconds) { return ""; }

}  // namespace ingot

#endif
