#include "compiler/ir/type.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

#include <numeric>
#include "compiler/ir/work.h"

namespace ingot {
namespace {

struct DTypeInfo {
  const char* name;
  int bits;
};

// In the order of DType.
constexpr DTypeInfo kDTypes[] = {
    {"bool", 8},       {"i2", 2},     {"i4", 4},         {"i8", 8},     {"i16", 16},
    {"i32", 32},       {"i64", 64},   {"u2", 2},         {"u4", 4},     {"u8", 8},
    {"u16", 16},       {"u32", 32},   {"u64", 64},       {"f4e2m1", 4}, {"f8e4m3fn", 8},
    {"f8e4m3fnuz", 8}, {"f8e5m2", 8}, {"f8e5m2fnuz", 8}, {"f8e8m0", 8}, {"f16", 16},
    {"bf16", 16},      {"f32", 32},   {"f64", 64}};
static_assert(std::size(kDTypes) == static_cast<size_t>(DType::F64) + 1);

}  // namespace

StringRef nameOf(DType dtype) { return kDTypes[static_cast<int>(dtype)].name; }

std::optional<DType> parseDType(StringRef name) {
  for (size_t i = 0; i < std::size(kDTypes); ++i) {
    if (name == kDTypes[i].name) return static_cast<DType>(i);
  }
  return std::nullopt;
}

int bitsOf(DType dtype) { return kDTypes[static_cast<int>(dtype)].bits; }
int bytesOf(DType dtype) { return (bitsOf(dtype) + 7) / 8; }
bool isFloat(DType dtype) { return dtype >= DType::F4E2M1; }
bool isSignedInt(DType dtype) { return dtype >= DType::I2 && dtype <= DType::I64; }
bool isUnsignedInt(DType dtype) { return dtype >= DType::U2 && dtype <= DType::U64; }

int64_t lowestOf(DType dtype) { return isSignedInt(dtype) ? llvm::minIntN(bitsOf(dtype)) : 0; }

int64_t highestOf(DType dtype) {
  if (dtype == DType::Bool) return 1;
  return isSignedInt(dtype) ? llvm::maxIntN(bitsOf(dtype))
                            : static_cast<int64_t>(llvm::maxUIntN(bitsOf(dtype)));
}

int64_t product(ArrayRef<int64_t> values) {
  if (llvm::is_contained(values, 0)) return 0;
  int64_t result = 1;
  for (const int64_t value : values) {
    if (llvm::MulOverflow(result, value, result))
      fail("the size ", bracketed(values), " overflows");
  }
  return result;
}

Ints iota(int64_t count) {
  spendWork(count);
  Ints values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

Ints stridesOf(ArrayRef<int64_t> shape) {
  Ints strides(shape.size(), 1);
  for (size_t i = shape.size(); i > 1; --i) strides[i - 2] = strides[i - 1] * shape[i - 1];
  return strides;
}

Ints permute(ArrayRef<int64_t> values, ArrayRef<int64_t> perm) {
  Ints result;
  for (const int64_t axis : perm) result.push_back(values[axis]);
  return result;
}

Ints inversePerm(ArrayRef<int64_t> perm) {
  Ints inverse(perm.size());
  for (size_t i = 0; i < perm.size(); ++i) inverse[perm[i]] = static_cast<int64_t>(i);
  return inverse;
}

bool isPermutation(ArrayRef<int64_t> perm) {
  Ints sorted(perm);
  llvm::sort(sorted);
  return sorted == iota(static_cast<int64_t>(perm.size()));
}

Shape broadcastShapes(ArrayRef<int64_t> a, ArrayRef<int64_t> b) {
  const ArrayRef<int64_t> shorter = a.size() < b.size() ? a : b;
  Shape result(a.size() < b.size() ? b : a);
  for (auto [size, other] : llvm::zip(llvm::reverse(result), llvm::reverse(shorter))) {
    if (size == 1) {
      size = other;
    } else if (other != 1 && other != size) {
      fail("the shapes ", bracketed(a), " and ", bracketed(b), " do not broadcast");
    }
  }
  return result;
}

void checkLimits(const Type& type) {
  require(type.rank() <= kMaxRank, "rank ", type.rank(), " is above the limit of ", kMaxRank);
  // Empty axes count as 1, so that the strides of an empty tensor are in range too.
  int64_t extent = 1;
  for (const int64_t size : type.shape) {
    require(size >= 0, type, " has a negative size");
    require(size <= kMaxElements && (extent *= std::max<int64_t>(size, 1)) <= kMaxElements, type,
            " is above the limit of ", kMaxElements, " elements");
  }
}

llvm::raw_ostream& operator<<(llvm::raw_ostream& out, DType dtype) { return out << nameOf(dtype); }

llvm::raw_ostream& operator<<(llvm::raw_ostream& out, const Type& type) {
  return out << type.dtype << bracketed(type.shape);
}

}  // namespace ingot
