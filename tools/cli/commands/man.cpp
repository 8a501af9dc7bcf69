// The man page, made from the commands' own options.
#include <llvm/ADT/StringExtras.h>

#include "tools/cli/command.h"

namespace ingot {
namespace {

std::string roff(StringRef text) {
  std::string escaped = "\\&";
  for (const char c : text) {
    escaped += c == '-' ? "\\-" : c == '\'' ? "\\(aq" : c == '\\' ? "\\e" : std::string(1, c);
  }
  return escaped;
}

class Man : public Command {
 public:
  void run(Console& /*console*/) override {
    llvm::raw_ostream& out = llvm::outs();
    out << ".TH INGOT 1\n.nh\n.ad l\n.SH NAME\n"
           "ingot \\- compile an ONNX or TensorFlow Lite model into a C++ source file and a C "
           "header\n"
           ".SH SYNOPSIS\n.B ingot\n.I COMMAND\n.RI [ OPTIONS ]\n.SH COMMANDS\n";
    for (const Subcommand* subcommand : allSubcommands()) {
      out << ".SS ingot " << subcommand->name << '\n' << roff(subcommand->summary) << ".\n";
      forEachOption(*subcommand, [&](const Option& option) {
        out << ".TP\n\\fB" << roff(join(llvm::split(option.names, ','))) << "\\fR \\fI"
            << roff(option.placeholder) << "\\fR\n"
            << roff(option.help) << '\n';
      });
      out << ".PP\nExample: " << roff(subcommand->example) << '\n';
    }
    out << ".SH EXIT STATUS\n.TP\n0\nDone\n.TP\n1\nA problem with a model or another file, or a "
           "failed verification\n.TP\n2\nA wrong command line\n";
  }
};

}  // namespace

const Subcommand kMan = {"man", "Print the man page", "ingot man | man -l -", makeCommand<Man>};

}  // namespace ingot
