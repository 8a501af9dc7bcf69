// The user's own board, which runs the harness in their firmware at the end of a serial line.
#include <llvm/Support/Endian.h>
#include <llvm/Support/xxhash.h>

#include <random>

#include "tools/lib/boards/serial_frames.h"
#include "tools/lib/harness/board_files.h"
#include "tools/lib/harness/machine.h"
#include "tools/lib/harness/process.h"
#include "tools/lib/harness/serial_port.h"

namespace ingot {
namespace {

using namespace ingot_serial;
using namespace std::chrono_literals;

constexpr int kMostResets = 3;

uint64_t idOf(const Program& program) {
  std::string all;
  llvm::raw_string_ostream out(all);
  for (const OutputFile& file : program.files) file.write(out);
  return llvm::xxh3_64bits(all);
}

class SerialBoard : public Machine {
 public:
  explicit SerialBoard(const SerialOptions& options)
      : options_(options), port_(options.port, options.baud) {}

  Clock clock() const override { return {.unit = Clock::Unit::Cycles, .rounds = 3}; }
  void build(const Program& program) override { id_ = idOf(program); }

  ProgramResult run(const Program& program) override {
    for (int resets = 0; resets <= kMostResets; ++resets) {
      if (std::optional<std::string> output = attempt(program.input))
        return {std::move(*output), {{"questions repeated", repeats_}, {"board resets", resets}}};
    }
    throw Error(str("the board was reset ", kMostResets + 1, " times before it had finished"),
                "check its watchdog, and that its stack is large enough");
  }

 private:
  // Nothing if the board has been reset meanwhile.
  std::optional<std::string> attempt(StringRef input) {
    const Frame ready = ask(kStart, "");
    if (ready.kind != kReady || llvm::support::endian::read64le(ready.data) != id_) {
      throw Error("the board's firmware holds another model, or was made with other options",
                  "run this command with --emit-harness DIR, and build and flash those files");
    }
    std::string output;
    for (Kind last = kReady; last != kDone;) {
      require(last != kWant || !input.empty(), "the board asks for more input than there is");
      const StringRef more = input.take_front(last == kWant ? Frame::kMostData : 0);
      input = input.drop_front(more.size());
      const Frame answer = ask(kNext, more);
      if (answer.kind == kIdle) return std::nullopt;
      output.append(answer.data, answer.data + answer.size);
      last = answer.kind;
    }
    return output;
  }

  Frame ask(Kind kind, StringRef data) {
    Frame question{.number = ++number_, .kind = kind, .size = static_cast<uint8_t>(data.size())};
    llvm::copy(data, question.data);
    std::string line;
    send(question, [&](uint8_t byte) { line += static_cast<char>(byte); });
    const auto now = std::chrono::steady_clock::now;
    // Long enough for both frames, with every byte escaped.
    const auto patience = 100ms + 1000ms * 40 * sizeof(Frame) / options_.baud;
    for (const auto end = now() + options_.timeoutSeconds * 1s; now() < end; ++repeats_) {
      port_.write(line);
      for (const auto again = now() + patience; now() < again;) {
        for (const char byte : port_.read(20ms)) {
          const Frame& answer = receiver_.frame;
          if (receiver_.take(byte) && answer.number == number_ && answer.kind > kNext)
            return answer;
        }
      }
    }
    throw Error(str("the board at ", quote(options_.port), " has not answered for ",
                    counted(options_.timeoutSeconds, "second")),
                kind == kStart ? "check --baud, and that its firmware calls ingot_serve()"
                               : "it may have crashed; if the model is only slow, raise --timeout");
  }

  SerialOptions options_;
  SerialPort port_;
  Receiver receiver_ = {};
  // An earlier run's frames may still be on the line.
  uint32_t number_ = std::random_device()();
  uint64_t id_ = 0;
  int64_t repeats_ = 0;
};

}  // namespace

std::unique_ptr<Machine> serialMachine(const SerialOptions& options) {
  return std::make_unique<SerialBoard>(options);
}

std::vector<OutputFile> firmwareFilesOf(const Program& program) {
  std::vector<OutputFile> files = program.files;
  for (const auto& [name, text] : boardFiles()) {
    if (StringRef(name).contains("serial") || StringRef(name).contains("harness"))
      files.push_back(textFile(name, text, /*mark=*/StringRef(text).split('\n').first));
  }
  files.push_back(textFile("harness_id.cpp",
                           str("#include <stdint.h>\n\nextern const uint64_t harness_id;\n"
                               "const uint64_t harness_id = ",
                               idOf(program), "u;\n"),
                           /*mark=*/"harness_id"));
  return files;
}

}  // namespace ingot
