// The man page and the shell completion, made from the commands' own options.
#include <llvm/ADT/StringExtras.h>

#include "compiler/target/target.h"
#include "passes/pipeline.h"
#include "tools/cli/command.h"

namespace ingot {
namespace {

void forEachOption(const Subcommand& subcommand, llvm::function_ref<void(const Option&)> visit) {
  const std::unique_ptr<Command> command = subcommand.make();
  Console unused;
  const Options options = optionsOf(*command, unused);
  for (const Option& option : options.all()) visit(option);
}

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
           "ingot \\- compile an ONNX model into a C++ source file and a C header\n"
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

// What `compgen` takes to list an option's values. Where it lists none, Bash offers files.
std::string valuesOf(const Option& option) {
  std::vector<std::string> words;
  if (option.placeholder == "TARGET") {
    words = {"host"};
    for (const Target& target : builtinTargets()) words.push_back(target.name);
  } else if (option.placeholder == "PASS" || option.names == "--passes") {
    for (const Pass& pass : allPasses()) words.emplace_back(pass.name);
  } else if (llvm::none_of(option.placeholder, llvm::isUpper)) {
    for (const StringRef word : llvm::split(option.placeholder, '|')) words.emplace_back(word);
  }
  return join(words, " ");
}

void printCompletions(llvm::raw_ostream& out, const Subcommand& subcommand) {
  std::vector<std::string> flags{"--help"};
  out << "    " << subcommand.name << ")\n      case $previous in\n";
  forEachOption(subcommand, [&](const Option& option) {
    if (option.kind == Option::Kind::Argument) return;
    const auto names = llvm::split(option.names, ',');
    flags.push_back(join(names, " "));
    if (option.kind == Option::Kind::Toggle) return;
    out << "        " << join(names, " | ") << ") words='" << valuesOf(option) << "' ;;\n";
  });
  out << "        *) [[ $current == -* ]] && words='" << join(flags, " ")
      << "' ;;\n      esac ;;\n";
}

class Completion : public Command {
 public:
  void run(Console& /*console*/) override {
    llvm::raw_ostream& out = llvm::outs();
    out << "# Bash completion for ingot.\n_ingot() {\n"
           "  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} "
           "words=''\n  case ${COMP_WORDS[1]} in\n";
    std::vector<std::string> names;
    for (const Subcommand* subcommand : allSubcommands()) {
      names.emplace_back(subcommand->name);
      printCompletions(out, *subcommand);
    }
    out << "  esac\n  ((COMP_CWORD == 1)) && words='" << join(names, " ") << " --help --version'\n"
        << "  mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\")\n}\n"
           "complete -o default -F _ingot ingot\n";
  }
};

}  // namespace

const Subcommand kMan = {"man", "Print the man page", "ingot man | man -l -", makeCommand<Man>};
const Subcommand kCompletion = {"completion", "Print the completion script for Bash",
                                "source <(ingot completion)", makeCommand<Completion>};

}  // namespace ingot
