#include <CLI/CLI.hpp>

#include "tools/cli/command.h"

namespace ingot {
namespace {

CLI::Option* addOption(CLI::App& app, const Option& option) {
  if (option.kind == Option::Kind::Toggle) {
    return app.add_flag(option.names)->description(option.help)->take_all();
  }
  CLI::Option* added = app.add_option(option.names)->description(option.help);
  added->type_name(option.placeholder)->required(option.count == Count::Required);
  if (option.count != Count::Any) return added->expected(1);
  // A repeatable option takes one value at a time, so that it never swallows an argument.
  return added->take_all()->allow_extra_args(option.kind == Option::Kind::Argument);
}

// A subcommand with its options entered in the parser.
class Declared {
 public:
  Declared(CLI::App& program, const Subcommand& subcommand, Console& console)
      : command_(subcommand.make()),
        app_(program.add_subcommand(subcommand.name, subcommand.summary)),
        options_(optionsOf(*command_, console)) {
    app_->footer(str("Example:\n  ", subcommand.example));
    for (const Option& option : options_.all()) parsed_.push_back(addOption(*app_, option));
  }

  bool chosen() const { return app_->parsed(); }
  std::string helpHint() const { return str("see 'ingot ", app_->get_name(), " --help'"); }

  void refuseExtras() const {
    for (const std::string& extra : app_->remaining()) {
      if (extra == "--") continue;
      if (!StringRef(extra).starts_with("-")) {
        throw UsageError(Error(str("unexpected argument ", quote(extra)), helpHint()));
      }
      const StringRef name = StringRef(extra).split('=').first;
      const std::string near = suggestion(name, longNames());
      throw UsageError(
          Error(str("unknown option ", quote(name)), near.empty() ? helpHint() : near));
    }
  }

  std::unique_ptr<Command> finish() {
    Problems problems;
    for (size_t i = 0; i < parsed_.size(); ++i) {
      try {
        for (const std::string& text : parsed_[i]->results()) options_.all()[i].take(text);
      } catch (const Error& error) {
        problems.add(parsed_[i]->get_name(), error);
      }
    }
    asUsage([&] { problems.throwIfAny(); });
    return std::move(command_);
  }

 private:
  std::vector<std::string> longNames() const {
    std::vector<std::string> names;
    for (const CLI::Option* option : parsed_) {
      for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
    }
    return names;
  }

  std::unique_ptr<Command> command_;
  CLI::App* app_;
  Options options_;
  std::vector<CLI::Option*> parsed_;
};

void refuseUnknownCommand(const CLI::App& program, llvm::ArrayRef<const Subcommand*> subcommands) {
  if (program.remaining().empty()) return;
  const std::string given = program.remaining().front();
  if (StringRef(given).starts_with("-")) {
    throw UsageError(Error(str("expected a command before ", quote(given)), "see 'ingot --help'"));
  }
  std::vector<std::string> names;
  for (const Subcommand* subcommand : subcommands) names.emplace_back(subcommand->name);
  const std::string near = suggestion(given, names);
  throw UsageError(Error(str("unknown command ", quote(given)),
                         near.empty() ? "the commands are " + join(names) : near));
}

}  // namespace

std::unique_ptr<Command> parseCommandLine(int argc, const char* const* argv,
                                          llvm::ArrayRef<const Subcommand*> subcommands,
                                          Console& console) {
  CLI::App program(
      "Compiles an ONNX or TensorFlow Lite model into a C++ source file and a C header.", "ingot");
  program.set_version_flag("--version", "ingot " INGOT_VERSION);
  program.allow_extras()->require_subcommand(0, 1);
  program.footer("'ingot COMMAND --help' describes a command's options.");
  program.get_formatter()->column_width(36);
  program.get_formatter()->label("SUBCOMMAND", "COMMAND");
  program.group("Commands");
  std::vector<Declared> declared;
  for (const Subcommand* subcommand : subcommands) {
    declared.emplace_back(program, *subcommand, console);
  }

  std::string complaint;
  try {
    program.parse(argc, argv);
  } catch (const CLI::Success& request) {
    program.exit(request);
    return nullptr;
  } catch (const CLI::ParseError& error) {
    complaint = error.what();
  }
  // A misspelling explains more than the missing option that follows from it.
  refuseUnknownCommand(program, subcommands);
  for (Declared& command : declared) {
    if (!command.chosen()) continue;
    command.refuseExtras();
    if (!complaint.empty()) throw UsageError(Error(complaint, command.helpHint()));
    return command.finish();
  }
  throw UsageError(Error(complaint.empty() ? "no command given" : complaint, "see 'ingot --help'"));
}

}  // namespace ingot
