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

using flatbuffers::Table, flatbuffers::TypeTable, flatbuffers::Vector;

// Each field that is a number or a list of them. FlatBuffers' own iterator crashes on a union that
// has a value but no type.
void collect(const Table& table, const TypeTable& layout, std::vector<Numbers>& found) {
  for (size_t i = 0; i < layout.num_elems; ++i) {
    const flatbuffers::voffset_t field = flatbuffers::FieldIndexToOffset(i);
    const flatbuffers::TypeCode code = layout.type_codes[i];
    const auto type = static_cast<ElementaryType>(code.base_type);
    if (!table.CheckField(field) || type == flatbuffers::ET_STRING) continue;
    const TypeTable* inner =
        type == flatbuffers::ET_SEQUENCE ? layout.type_refs[code.sequence_ref]() : nullptr;
    if (code.is_repeating) {
      const auto& list = *table.GetPointer<const Vector<flatbuffers::Offset<Table>>*>(field);
      found.push_back({flatbuffers::ET_UINT, reinterpret_cast<const uint8_t*>(&list), 1});
      if (!inner && list.size() > 0) found.push_back({type, list.Data(), list.size()});
      for (size_t k = 0; inner && k < list.size(); ++k) collect(*list[k], *inner, found);
    } else if (!inner) {
      found.push_back({type, table.GetAddressOf(field), 1});
    } else if (inner->st == flatbuffers::ST_TABLE) {
      collect(*table.GetPointer<const Table*>(field), *inner, found);
    } else if (const int64_t member = flatbuffers::LookupEnum(table.GetField<uint8_t>(field - 2, 0),
                                                              inner->values, inner->num_elems);
               member > 0 && member < inner->num_elems) {
      collect(*table.GetPointer<const Table*>(field),
              *inner->type_refs[inner->type_codes[member].sequence_ref](), found);
    }
  }
}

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
  std::vector<Numbers> found;
  collect(*flatbuffers::GetRoot<Table>(start), *schema::ModelTypeTable(), found);
  for (int left = 1 + dice.below(2); left > 0 && !found.empty(); --left) {
    auto [type, first, count] = dice.pick(found);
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
