#include "tools/cli/command.h"

#include "compiler/target/spellings.h"

namespace ingot {

void Options::argument(std::string name, std::string help, Option::Take take, Count count) {
  options_.push_back(
      {Option::Kind::Argument, std::move(name), "", std::move(help), std::move(take), count});
}

void Options::value(std::string names, std::string placeholder, std::string help, Option::Take take,
                    Count count) {
  options_.push_back({Option::Kind::Value, std::move(names), std::move(placeholder),
                      std::move(help), std::move(take), count});
}

void Options::toggle(std::string names, std::string help, std::function<void(bool)> set) {
  const auto take = [set = std::move(set)](StringRef text) { set(parseToggle(text)); };
  options_.push_back(
      {Option::Kind::Toggle, std::move(names), "", std::move(help), take, Count::Any});
}

void Options::toggle(std::string names, std::string help, bool& flag) {
  toggle(std::move(names), std::move(help), [&flag](bool on) { flag = on; });
}

llvm::ArrayRef<const Subcommand*> allSubcommands() {
  static const Subcommand* const all[] = {&kCompile, &kQuantize, &kVerify,    &kRun, &kInspect,
                                          &kOpt,     &kBench,    &kTune,      &kOps, &kTargets,
                                          &kPasses,  &kMan,      &kCompletion};
  return all;
}

Options optionsOf(Command& command, Console& console) {
  Options options;
  command.declare(options);
  options.toggle("-q,--quiet", "Print no notes and no summary", console.quiet);
  options.toggle("-v,--verbose", "Also print the rewrites made and the programs run",
                 console.verbose);
  return options;
}

void forEachOption(const Subcommand& subcommand, llvm::function_ref<void(const Option&)> visit) {
  const std::unique_ptr<Command> command = subcommand.make();
  Console unused;
  const Options options = optionsOf(*command, unused);
  for (const Option& option : options.all()) visit(option);
}

Option::Take into(std::string& text) {
  return [&text](StringRef given) {
    require(!given.empty(), "the value is empty");
    text = given;
  };
}

Option::Take into(std::vector<std::string>& list) {
  return [&list](StringRef given) { list.emplace_back(given); };
}

}  // namespace ingot
