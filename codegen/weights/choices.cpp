#include "codegen/weights/choices.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/JSON.h>

namespace ingot {
namespace {

namespace json = llvm::json;

constexpr int64_t kChoicesVersion = 1;
constexpr int64_t kLargestSize = 1 << 20;

// A misspelt key would otherwise leave its choice open.
void checkKeys(const json::Object& object, ArrayRef<std::string> known, StringRef where) {
  for (const auto& entry : object) {
    const StringRef key = entry.first;
    if (llvm::is_contained(known, key)) continue;
    const std::string near = suggestion(key, known);
    throw Error(str(where, quote(key), " is not a key"),
                near.empty() ? "the keys are " + join(known) : near);
  }
}

std::optional<Choice> choiceFrom(const json::Value& value, json::Path path) {
  Choice choice;
  std::string signature;
  std::optional<std::string> layout;
  std::vector<int64_t> tile{0, 0};
  json::ObjectMapper fields(value, path);
  const bool fits = fields && fields.map("signature", signature) &&
                    fields.mapOptional("nodes", choice.nodes) &&
                    fields.mapOptional("kernel", choice.kernel) &&
                    fields.mapOptional("tile", tile) && fields.map("layout", layout);
  if (!fits) return std::nullopt;
  if (!llvm::to_integer(signature, choice.signature, 16)) {
    path.field("signature").report("expected hexadecimal digits");
    return std::nullopt;
  }
  if (tile.size() != 2 || llvm::any_of(tile, [](int64_t x) { return x < 0 || x > kLargestSize; })) {
    path.field("tile").report("expected pixels and channels");
    return std::nullopt;
  }
  choice.kernel = StringRef(choice.kernel).trim();
  choice.tile = {tile[0], tile[1]};
  if (layout) choice.layout = WeightLayout::parse(*layout);
  return choice;
}

json::Object objectOf(const Choice& choice) {
  json::Object object{{"signature", llvm::utohexstr(choice.signature, true)}};
  if (!choice.nodes.empty()) {
    object["nodes"] = json::fixUTF8(choice.nodes);
  }
  if (!choice.kernel.empty()) object["kernel"] = choice.kernel;
  if (choice.tile != Tile{}) object["tile"] = json::Array{choice.tile.pixels, choice.tile.channels};
  if (choice.layout) object["layout"] = choice.layout->text();
  return object;
}

}  // namespace

std::string WeightLayout::text() const {
  if (form.empty()) return "plain";
  return str(form, " ", element, " ", block, details.empty() ? "" : " ", join(details, " "));
}

WeightLayout WeightLayout::parse(StringRef text) {
  SmallVector<StringRef> words;
  llvm::SplitString(text, words);
  if (words.size() == 1 && words[0] == "plain") return {};
  const auto element = words.size() < 3 ? std::nullopt : parseDType(words[1]);
  require(element.has_value(), quote(text), " is not a layout of weights");
  Ints sizes;
  for (const StringRef word : llvm::drop_begin(words, 2)) {
    int64_t& size = sizes.emplace_back();
    require(llvm::to_integer(word, size, 10) && size >= 0 && size <= kLargestSize, quote(text),
            " is not a layout of weights");
  }
  return {words[0].str(), *element, sizes[0], Ints(ArrayRef(sizes).drop_front())};
}

Choices parseChoices(StringRef text, StringRef path) {
  constexpr const char* kHint = "'ingot tune' writes such a file";
  llvm::Expected<json::Value> root = json::parse(text);
  if (!root) throw Error("this is not JSON: " + llvm::toString(root.takeError()), kHint);
  const json::Object* object = root->getAsObject();
  if (!object || !object->get("ingot_choices")) throw Error("this is not a file of choices", kHint);
  const std::optional<int64_t> version = object->getInteger("ingot_choices");
  const json::Array* layers = object->getArray("layers");
  require(version.has_value(), "'ingot_choices' must be the format's version, as a number");
  if (*version < 1 || *version > kChoicesVersion) {
    throw Error(
        str("these choices have version ", *version, ", and ingot reads up to ", kChoicesVersion),
        "use a newer ingot");
  }
  require(layers != nullptr, "the list 'layers' is missing");
  checkKeys(*object, {"ingot_choices", "spare_bytes", "layers"}, "");
  Choices choices{path.str()};
  if (const json::Value* spare = object->get("spare_bytes")) {
    choices.spareBytes = spare->getAsInteger().value_or(-1);
    require(choices.spareBytes >= 0, "'spare_bytes' must be a number of bytes");
  }
  for (const auto [index, layer] : llvm::enumerate(*layers)) {
    json::Path::Root problem("layer");
    std::optional<Choice> choice = choiceFrom(layer, problem);
    if (!choice) fail("layer ", index, ": ", llvm::toString(problem.getError()));
    checkKeys(*layer.getAsObject(), {"signature", "nodes", "kernel", "tile", "layout"},
              str("layer ", index, ": "));
    choices.layers.push_back(std::move(*choice));
  }
  return choices;
}

// A line for each layer, so that two files compare well.
void writeChoices(llvm::raw_ostream& out, const Choices& choices) {
  out << "{\"ingot_choices\": " << kChoicesVersion;
  if (choices.spareBytes != INT64_MAX) out << ", \"spare_bytes\": " << choices.spareBytes;
  out << ", \"layers\": [\n";
  llvm::interleave(
      choices.layers, out, [&](const Choice& choice) { out << json::Value(objectOf(choice)); },
      ",\n");
  out << "\n]}\n";
}

}  // namespace ingot
