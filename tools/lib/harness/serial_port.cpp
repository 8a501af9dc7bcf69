#include "tools/lib/harness/serial_port.h"

#if !defined(_WIN32)

#include <fcntl.h>
#include <poll.h>
#include <termios.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <thread>

namespace ingot {

SerialPort::SerialPort(std::string path, int64_t baud) : path_(std::move(path)), baud_(baud) {
  open();
}

SerialPort::~SerialPort() { close(); }

void SerialPort::close() {
  if (file_ >= 0) ::close(std::exchange(file_, -1));
}

void SerialPort::open() {
  file_ = ::open(path_.c_str(), O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
  termios mode{};
  if (file_ < 0 || tcgetattr(file_, &mode) != 0) {
    const std::string reason = errno == ENOTTY ? "it is no serial port" : std::strerror(errno);
    close();
    throw Error(str("cannot open ", quote(path_), ": ", reason),
                "name the board's port, such as /dev/ttyACM0, and check that you may use it");
  }
  cfmakeraw(&mode);
  mode.c_cflag = (mode.c_cflag | CLOCAL | CREAD) & ~(CSTOPB | CRTSCTS);
  if (cfsetspeed(&mode, static_cast<speed_t>(baud_)) == 0 &&
      tcsetattr(file_, TCSAFLUSH, &mode) == 0)
    return;
  close();
  throw Error(str(quote(path_), " cannot run at ", baud_, " baud"),
              "give a usual rate, such as 115200");
}

void SerialPort::write(StringRef bytes) {
  if (file_ >= 0 && ::write(file_, bytes.data(), bytes.size()) < 0 && errno != EAGAIN) close();
}

// A board's USB port vanishes while the board resets.
std::string SerialPort::read(std::chrono::milliseconds patience) {
  if (file_ < 0) {
    std::this_thread::sleep_for(patience);
    if (access(path_.c_str(), R_OK | W_OK) == 0) open();
    return "";
  }
  pollfd waiting{.fd = file_, .events = POLLIN};
  if (poll(&waiting, 1, static_cast<int>(patience.count())) <= 0) return "";
  char bytes[512];
  const ssize_t count = ::read(file_, bytes, sizeof bytes);
  if (count == 0 || (count < 0 && errno != EAGAIN)) close();
  return {bytes, static_cast<size_t>(std::max<ssize_t>(count, 0))};
}

}  // namespace ingot

#endif
