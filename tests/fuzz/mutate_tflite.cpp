// Overwrites numbers in a FlatBuffer where they lie, so that it still passes the verifier.
#include <flatbuffers/minireflect.h>
#include <schema_generated.h>

#include <cstring>

#include "tests/fuzz/mutations.h"

namespace ingot::fuzz {
namespace {

namespace schema = tflite::schema;
using flatbuffers::ElementaryType;

struct Numbers {
  ElementaryType type;
  const uint8_t* first;
  size_t count;
};

// Each field that is a number or a list of them.
struct Collector : flatbuffers::IterationVisitor {
  std::vector<Numbers> found;

  void Field(size_t, size_t, ElementaryType type, bool isList, const flatbuffers::TypeTable*,
             const char*, const uint8_t* place) override {
    if (!place || type >= flatbuffers::ET_STRING) return;
    if (!isList) return found.push_back({type, place, 1});
    const auto& list = *reinterpret_cast<const flatbuffers::Vector<uint8_t>*>(
        place + flatbuffers::ReadScalar<flatbuffers::uoffset_t>(place));
    found.push_back({flatbuffers::ET_UINT, reinterpret_cast<const uint8_t*>(&list), 1});
    if (list.size() > 0) found.push_back({type, list.data(), list.size()});
  }
};

void change(char* place, size_t bytes, bool isReal, Dice& dice) {
  int64_t number = 0;
  std::memcpy(&number, place, bytes);
  number = dice.oneIn(8) ? dice.below(210) : dice.integer(number);
  const auto real = static_cast<float>(dice.real());
  std::memcpy(place, isReal ? static_cast<const void*>(&real) : &number, bytes);
}

}  // namespace

std::string mutateTflite(StringRef contents, Dice& dice) {
  std::string changed = contents.str();
  const auto* start = reinterpret_cast<const uint8_t*>(changed.data());
  flatbuffers::Verifier verifier(start, changed.size());
  if (dice.oneIn(32) || !schema::VerifyModelBuffer(verifier)) return mutateBytes(contents, dice);
  Collector collector;
  flatbuffers::IterateFlatBuffer(start, schema::ModelTypeTable(), &collector);
  for (int left = 1 + dice.below(2); left > 0 && !collector.found.empty(); --left) {
    auto [type, first, count] = dice.pick(collector.found);
    // The bytes of a constant are most often words.
    if (type == flatbuffers::ET_UCHAR && count % 4 == 0)
      type = dice.oneIn(4) ? flatbuffers::ET_FLOAT : flatbuffers::ET_INT, count /= 4;
    const size_t bytes = flatbuffers::InlineSize(type, nullptr);
    change(&changed[first - start + bytes * dice.below(count)], bytes,
           type == flatbuffers::ET_FLOAT, dice);
  }
  return changed;
}

}  // namespace ingot::fuzz
