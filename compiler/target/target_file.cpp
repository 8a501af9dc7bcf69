#include "compiler/target/target_file.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/YAMLParser.h>

#include "compiler/support/files.h"
#include "compiler/target/spellings.h"

namespace ingot {
namespace {

namespace yaml = llvm::yaml;

constexpr int64_t kTargetFileVersion = 1;

// A YAML node. LLVM's own can be walked only once, and only in order.
struct Entry {
  unsigned line = 0;
  std::string key = "", text = "";
  bool isMap = false, isList = false;
  std::vector<Entry> children = {};

  int64_t size() const {
    int64_t count = 1;
    for (const Entry& child : children) count += child.size();
    return count;
  }
};

class YamlReader {
 public:
  Entry read(StringRef text) {
    sources_.setDiagHandler(
        [](const llvm::SMDiagnostic& diagnostic, void* problems) {
          static_cast<Problems*>(problems)->add(
              str("line ", diagnostic.getLineNo(), ": ", diagnostic.getMessage()));
        },
        &problems_);
    yaml::Stream stream(text, sources_);
    Entry root;
    for (yaml::Document& document : stream) {
      Entry entry = convert(document.getRoot(), 0);
      if (entry.children.empty() && entry.text.empty()) continue;
      require(root.line == 0, "line ", entry.line, ": a target file holds one YAML document");
      root = std::move(entry);
    }
    problems_.throwIfAny();
    return root;
  }

 private:
  Entry convert(yaml::Node* node, int depth) {
    constexpr int kMaxDepth = 8;
    problems_.throwIfAny();
    if (!node || llvm::isa<yaml::NullNode>(node)) return {};
    const llvm::SMLoc start = node->getSourceRange().Start;
    Entry entry{.line =
                    sources_.FindBufferContainingLoc(start) ? sources_.FindLineNumber(start) : 1};
    require(depth <= kMaxDepth, "line ", entry.line, ": it nests too deeply");
    llvm::SmallString<32> storage;
    if (auto* map = llvm::dyn_cast<yaml::MappingNode>(node)) {
      entry.isMap = true;
      for (yaml::KeyValueNode& pair : *map) {
        const Entry key = convert(pair.getKey(), depth + 1);
        Entry& child = entry.children.emplace_back(convert(pair.getValue(), depth + 1));
        child.key = key.text;
        child.line = key.line;
      }
    } else if (auto* list = llvm::dyn_cast<yaml::SequenceNode>(node)) {
      entry.isList = true;
      for (yaml::Node& item : *list) entry.children.push_back(convert(&item, depth + 1));
    } else if (auto* scalar = llvm::dyn_cast<yaml::ScalarNode>(node)) {
      entry.text = scalar->getValue(storage).trim();
    } else if (auto* block = llvm::dyn_cast<yaml::BlockScalarNode>(node)) {
      entry.text = block->getValue().trim();
    } else if (auto* alias = llvm::dyn_cast<yaml::AliasNode>(node)) {
      const auto found = anchors_.find(alias->getName());
      require(found != anchors_.end(), "there is no anchor ", quote(alias->getName()));
      // Each use is a copy, so aliases of aliases could fill any memory.
      constexpr int64_t kMaxCopies = 100'000;
      require((copies_ += found->second.size()) <= kMaxCopies,
              "its aliases stand for too many values");
      return found->second;
    }
    if (!node->getAnchor().empty()) anchors_[node->getAnchor()] = entry;
    return entry;
  }

  llvm::SourceMgr sources_;
  Problems problems_;
  llvm::StringMap<Entry> anchors_;
  int64_t copies_ = 0;
};

StringRef textOf(const Entry& entry) {
  require(!entry.text.empty(), "a single value is needed here");
  return entry.text;
}

// One value stands for a list of one.
ArrayRef<Entry> itemsOf(const Entry& entry) {
  return entry.isList ? ArrayRef(entry.children) : ArrayRef(entry);
}

DType parseElementType(StringRef text) {
  std::string name = text.lower();
  for (const auto& [word, letter] : {std::pair("float", "f"), {"uint", "u"}, {"int", "i"}}) {
    if (StringRef(name).starts_with(word)) name.replace(0, strlen(word), letter);
  }
  if (const std::optional<DType> dtype = parseDType(name)) return *dtype;
  throw Error(quote(text) + " is not an element type", "write one such as f32, i8 or i32");
}

std::vector<DType> typesOf(const Entry& entry) {
  std::vector<DType> types;
  for (const Entry& item : itemsOf(entry)) types.push_back(parseElementType(textOf(item)));
  require(!types.empty(), "at least one type is needed");
  return types;
}

class TargetReader {
 public:
  Target read(const Entry& root) {
    Target base;
    Limits limits;
    Accelerator accelerator;
    std::vector<Memory> memories;
    readMap(root, {{"version", checkVersion, true},
                   {"base", [&](const Entry& e) { base = findTarget(textOf(e)); }, true},
                   {"description", [](const Entry& /*forPeople*/) {}},
                   {"limits", [&](const Entry& e) { limits = readLimits(e); }},
                   {"memories", [&](const Entry& e) { memories = readMemories(e); }},
                   {"accelerator", [&](const Entry& e) { accelerator = readAccelerator(e); }}});
    problems_.throwIfAny();
    base.limits = limits;
    base.accelerator = accelerator;
    base.memories = memories;
    return base;
  }

 private:
  struct Field {
    const char* key;
    std::function<void(const Entry&)> read;
    bool required = false;
  };

  static void checkVersion(const Entry& entry) {
    require(parseAmount(textOf(entry)) == kTargetFileVersion, "this ingot reads version ",
            kTargetFileVersion, ", not ", entry.text);
  }

  void readMap(const Entry& map, const std::vector<Field>& fields) {
    std::vector<std::string> keys, seen;
    for (const Field& field : fields) keys.emplace_back(field.key);
    require(map.isMap || (!map.isList && map.text.empty()), "expected keys such as '", keys[0],
            ":'");
    for (const Entry& entry : map.children) {
      std::string key = StringRef(entry.key).lower();
      std::replace(key.begin(), key.end(), '-', '_');
      try {
        const auto known = llvm::find(keys, key);
        if (known == keys.end()) {
          const std::string near = suggestion(key, keys);
          throw Error("this key is not known", near.empty() ? "the keys are " + join(keys) : near);
        }
        require(!llvm::is_contained(seen, key), "it is given twice");
        seen.push_back(key);
        fields[known - keys.begin()].read(entry);
      } catch (const Error& error) {
        problems_.add(str("line ", entry.line, ": ", quote(entry.key)), error);
      }
    }
    for (const Field& field : fields) {
      if (!field.required || llvm::is_contained(seen, field.key)) continue;
      problems_.add(str("line ", std::max(map.line, 1U), ": '", field.key, "' is missing"));
    }
  }

  Limits readLimits(const Entry& map) {
    Limits limits;
    readMap(map, {{"max_rank", [&](const Entry& e) { limits.maxRank = parseMaxRank(textOf(e)); }},
                  {"types", [&](const Entry& e) { limits.types = typesOf(e); }},
                  {"ram", [&](const Entry& e) { limits.ram = parseSize(textOf(e)); }},
                  {"flash", [&](const Entry& e) { limits.flash = parseSize(textOf(e)); }}});
    return limits;
  }

  std::vector<Memory> readMemories(const Entry& list) {
    std::vector<Memory> memories;
    for (const Entry& item : itemsOf(list)) {
      Memory memory;
      const auto readName = [&](const Entry& e) {
        memory.name = textOf(e).lower();
        require(isIdentifier(memory.name), quote(e.text), " cannot be part of a name in C");
        require(llvm::none_of(memories, [&](const Memory& x) { return x.name == memory.name; }),
                "another memory is called ", quote(e.text));
      };
      const auto readContents = [&](const Entry& e) {
        for (const Entry& kind : itemsOf(e))
          (parseChoice(textOf(kind), {"tensors", "weights"}) == 0 ? memory.holdsTensors
                                                                  : memory.holdsWeights) = true;
      };
      const auto readSpeed = [&](const Entry& e) {
        memory.speed = parseAmount(textOf(e));
        require(memory.speed > 0, "it must be above 0");
      };
      readMap(item,
              {{"name", readName, true},
               {"holds", readContents, true},
               {"size", [&](const Entry& e) { memory.bytes = parseSize(textOf(e)); }, true},
               {"speed", readSpeed},
               {"section", [&](const Entry& e) { memory.section = parseSection(textOf(e)); }}});
      memories.push_back(memory);
    }
    const auto isUnplaced = [](const Memory& x) { return x.holdsWeights && x.section.empty(); };
    require(llvm::count_if(memories, isUnplaced) <= 1,
            "all but one of the memories for weights need a 'section'");
    return memories;
  }

  AcceptedLayers readAccepted(const Entry& map) {
    AcceptedLayers accepted;
    const auto readKind = [&](const Entry& e) {
      accepted.kind = static_cast<LayerKind>(parseChoice(textOf(e), kLayerKindNames));
    };
    const auto readTypes = [&](const Entry& e) {
      accepted.types = typesOf(e);
      for (const DType dtype : accepted.types) {
        require(dtype == DType::F32 || dtype == DType::I8, "layers are f32 or i8, not ", dtype);
      }
    };
    std::vector<Field> fields{{"op", readKind, true}, {"types", readTypes, true}};
    for (const Constraint& constraint : allConstraints()) {
      fields.push_back({constraint.key, [&](const Entry& e) {
                          accepted.constraints.emplace_back(&constraint, parseCount(textOf(e)));
                          require(accepted.constraints.back().second > 0, "it must be at least 1");
                        }});
    }
    readMap(map, fields);
    return accepted;
  }

  Accelerator readAccelerator(const Entry& map) {
    Accelerator accelerator;
    const auto readName = [&](const Entry& e) {
      accelerator.name = textOf(e);
      require(isIdentifier(e.text), quote(e.text), " cannot start the name of a C function");
    };
    const auto readOps = [&](const Entry& e) {
      for (const Entry& item : itemsOf(e)) accelerator.accepted.push_back(readAccepted(item));
    };
    const auto readUnit = [&](const Entry& e) {
      accelerator.takesGraphs = parseChoice(textOf(e), {"layers", "graphs"}) == 1;
    };
    readMap(map, {{"name", readName, true}, {"takes", readUnit}, {"ops", readOps, true}});
    const auto isAdd = [](const AcceptedLayers& x) { return x.kind == LayerKind::Add; };
    require(accelerator.takesGraphs || llvm::none_of(accelerator.accepted, isAdd),
            "the op 'add' needs 'takes: graphs'");
    return accelerator;
  }

  Problems problems_;
};

void refuseTabs(StringRef text) {
  int number = 0;
  for (const StringRef line : llvm::split(text, '\n')) {
    ++number;
    const StringRef content = line.ltrim();
    if (!content.empty() && content[0] != '#' && line.drop_back(content.size()).contains('\t')) {
      throw Error(str("line ", number, ": it is indented with a tab, which YAML does not allow"),
                  "indent with spaces, not tabs");
    }
  }
}

Target readTargetFile(StringRef path) {
  std::string text = readText(path);
  // Text that is pasted from a page may have no-break spaces.
  for (size_t at = 0; (at = text.find("\xC2\xA0", at)) != std::string::npos;)
    text.replace(at, 2, " ");
  const StringRef body = text;
  constexpr const char* kStart = "start it with the lines 'version: 1' and 'base: TARGET'";
  if (body.trim().empty()) throw Error("the file is empty", kStart);
  if (body.ltrim().starts_with("```")) throw Error("it starts with a Markdown fence", kStart);
  try {
    return TargetReader().read(YamlReader().read(body));
  } catch (const Error&) {
    // The parser takes some tabs, and blames others on what follows them.
    refuseTabs(body);
    throw;
  }
}

}  // namespace

bool isTargetFile(StringRef name) {
  const auto isNamed = [&](const Target& target) { return name.equals_insensitive(target.name); };
  if (name.equals_insensitive("host") || llvm::any_of(builtinTargets(), isNamed)) return false;
  return name.ends_with_insensitive(".yaml") || name.ends_with_insensitive(".yml") ||
         llvm::sys::fs::exists(name);
}

Target loadTarget(StringRef name) {
  return isTargetFile(name) ? inFile(name, [&] { return readTargetFile(name); })
                            : asUsage([&] { return findTarget(name); });
}

int64_t parseMaxRank(StringRef text) {
  const int64_t rank = parseCount(text);
  require(rank >= 1, "the highest rank must be at least 1");
  return rank;
}

}  // namespace ingot
