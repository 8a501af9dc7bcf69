// A serial port in raw mode, with 8 data bits and no parity.
#pragma once

#include <chrono>

#include "compiler/support/error.h"

namespace ingot {

class SerialPort {
 public:
  SerialPort(std::string path, int64_t baud);
  SerialPort(const SerialPort&) = delete;
  SerialPort& operator=(const SerialPort&) = delete;
  ~SerialPort();

  // What the port does not take at once is lost, as on the line.
  void write(StringRef bytes);
  // Empty if nothing came in that time, or the port has gone for now.
  std::string read(std::chrono::milliseconds patience);

 private:
  void open();
  void close();

  std::string path_;
  int64_t baud_;
  int file_ = -1;
};

}  // namespace ingot
