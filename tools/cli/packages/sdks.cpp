#include "tools/cli/packages/sdks.h"
#include "compiler/target/host.h"

namespace ingot {
namespace {

// A source's own options come after the SDK's, and so win.
std::string optionsFor(const SdkFolder& folder) {
  return str("set_source_files_properties(\"src/", folder.source,
             "\" PROPERTIES COMPILE_OPTIONS \"-std=gnu++17;-O2\")\n");
}

}  // namespace

void checkForSdk(const CodegenOptions& options, const Target& target) {
  if (!target.isa.architecture.empty() && isNative(target)) {
    throw Error("this --package needs the board's target",
                "add one such as --target cortex-m4, or --target generic");
  }
  require(options.weights == WeightStorage::Source && !options.linkRuntime,
          "this --package needs --weights source and --runtime embed");
}

SdkFolder::SdkFolder(const GeneratedCode& code)
    : name(code.symbol),
      sentence(str("The model ", name, ", compiled by ingot.")),
      header(code.files.front().path),
      source(code.files.back().path) {
  for (const OutputFile& file : code.files)
    files.push_back({str(name, "/src/", file.path), file.write, file.mark});
}

void SdkFolder::add(StringRef path, const std::string& text, StringRef mark) {
  files.push_back(textFile(str(name, "/", path), text, mark.empty() ? sentence : mark));
}

std::vector<OutputFile> zephyrModule(const GeneratedCode& code, const CodegenOptions&) {
  SdkFolder folder(code);
  const std::string comment = str("# ", folder.sentence, "\n"),
                    option = "INGOT_" + StringRef(folder.name).upper();
  folder.add("zephyr/module.yml", str(comment, "name: ingot_", folder.name,
                                      "\nbuild:\n  cmake: .\n  kconfig: Kconfig\n"));
  folder.add("Kconfig", str(comment, "config ", option, "\n\tbool \"The model ", folder.name,
                            "\"\n\tdefault y\n\tselect CPP\n\tselect REQUIRES_FULL_LIBC\n"));
  folder.add("CMakeLists.txt", str(comment, "if(CONFIG_", option,
                                   ")\n  zephyr_include_directories(src)\n  zephyr_library()\n  "
                                   "zephyr_library_sources(\"src/",
                                   folder.source, "\")\n  ", optionsFor(folder), "endif()\n"));
  return folder.files;
}

std::vector<OutputFile> espIdfComponent(const GeneratedCode& code, const CodegenOptions&) {
  SdkFolder folder(code);
  folder.add("idf_component.yml", str("version: \"1.0.0\"\ndescription: ", folder.sentence,
                                      "\ndependencies:\n  idf: \">=4.4\"\n"));
  folder.add("CMakeLists.txt", str("# ", folder.sentence, "\nidf_component_register(SRCS \"src/",
                                   folder.source, "\" INCLUDE_DIRS src)\n", optionsFor(folder)));
  return folder.files;
}

std::vector<OutputFile> cmsisPack(const GeneratedCode& code, const CodegenOptions&) {
  constexpr size_t kLongestGroup = 32;
  SdkFolder folder(code);
  const std::string pack = folder.name + "_model",
                    description = str("<description>", folder.sentence, "</description>\n");
  folder.add(str("ingot.", pack, ".pdsc"),
             str(R"(<?xml version="1.0" encoding="UTF-8"?>
<package schemaVersion="1.7.7" xmlns:xs="http://www.w3.org/2001/XMLSchema-instance" xs:noNamespaceSchemaLocation="PACK.xsd">
  <vendor>ingot</vendor>
  <name>)",
                 pack, "</name>\n  ", description, R"(  <url></url>
  <releases>
    <release version="1.0.0">Generated.</release>
  </releases>
  <components>
    <component Cclass="Machine Learning" Cgroup=")",
                 pack.substr(0, kLongestGroup), "\" Cversion=\"1.0.0\">\n      ", description,
                 "      <files>\n        <file category=\"header\" name=\"src/", folder.header,
                 "\"/>\n        <file category=\"sourceCpp\" name=\"src/", folder.source, R"("/>
      </files>
    </component>
  </components>
</package>
)"));
  return folder.files;
}

}  // namespace ingot
