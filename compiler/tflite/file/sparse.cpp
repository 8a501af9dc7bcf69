// A sparse tensor's axes, and then those of its blocks, are nested in a stated order. Each level
// is either dense, or lists for every position above it the positions that it has.
#include "compiler/tflite/file/sparse.h"

namespace ingot::tflite {
namespace {

std::vector<int64_t> indicesOf(schema::SparseIndexVector kind, const void* table) {
  using enum schema::SparseIndexVector;
  require(table && (kind == Int32Vector || kind == Uint16Vector || kind == Uint8Vector),
          "a sparse axis has no indices");
  if (kind == Int32Vector)
    return listOf<int64_t>(static_cast<const schema::Int32Vector*>(table)->values());
  if (kind == Uint16Vector)
    return listOf<int64_t>(static_cast<const schema::Uint16Vector*>(table)->values());
  return listOf<int64_t>(static_cast<const schema::Uint8Vector*>(table)->values());
}

struct Level {
  int64_t size, stride;
};

// By axis, with those of the blocks last.
std::vector<Level> levelsOf(const schema::SparsityParameters& sparsity, const Type& type,
                            ArrayRef<int64_t> order) {
  std::vector<Level> levels;
  for (const auto [size, stride] : llvm::zip(type.shape, stridesOf(type.shape)))
    levels.push_back({size, stride});
  const std::vector<int64_t> blocked = listOf<int64_t>(sparsity.block_map());
  require(order.size() == levels.size() + blocked.size() && order.size() <= 2 * kMaxRank &&
              isPermutation(order) && order.size() == sizeOf(sparsity.dim_metadata()),
          "its sparse axes do not fit ", type);
  const Ints places = inversePerm(order);
  for (const int64_t axis : blocked) {
    const int64_t size = sparsity.dim_metadata()->Get(places[levels.size()])->dense_size();
    require(axis >= 0 && axis < type.rank() && size > 0 && levels[axis].size % size == 0,
            "its sparse blocks do not fit ", type);
    const Level whole = levels[axis];
    levels[axis] = {whole.size / size, whole.stride * size};
    levels.push_back({size, whole.stride});
  }
  return levels;
}

// The offsets in the dense tensor of a level's positions, from those of the level above.
std::vector<int64_t> descend(ArrayRef<int64_t> above, const schema::DimensionMetadata& axis,
                             Level level) {
  std::vector<int64_t> offsets;
  if (axis.format() == schema::DimensionType::DENSE) {
    spendWork(static_cast<double>(above.size()) * static_cast<double>(level.size));
    for (const int64_t start : above) {
      for (int64_t i = 0; i < level.size; ++i) offsets.push_back(start + i * level.stride);
    }
    return offsets;
  }
  const std::vector<int64_t> ends = indicesOf(axis.array_segments_type(), axis.array_segments());
  const std::vector<int64_t> indices = indicesOf(axis.array_indices_type(), axis.array_indices());
  require(ends.size() == above.size() + 1 && ends.front() == 0 && llvm::is_sorted(ends) &&
              ends.back() <= std::ssize(indices),
          "the segments of a sparse axis are damaged");
  for (const auto [k, start] : llvm::enumerate(above)) {
    for (const int64_t i : ArrayRef(indices).slice(ends[k], ends[k + 1] - ends[k])) {
      require(i >= 0 && i < level.size, "the sparse index ", i, " is out of range");
      offsets.push_back(start + i * level.stride);
    }
  }
  return offsets;
}

}  // namespace

Tensor densified(const schema::SparsityParameters& sparsity, const Type& type, StringRef stored) {
  spendWork(type.elements());
  if (type.elements() == 0) return Tensor::filled(type, 0);
  const std::vector<int64_t> order = listOf<int64_t>(sparsity.traversal_order());
  const std::vector<Level> levels = levelsOf(sparsity, type, order);
  std::vector<int64_t> offsets{0};
  for (const auto [depth, axis] : llvm::enumerate(order))
    offsets = descend(offsets, *sparsity.dim_metadata()->Get(depth), levels[axis]);
  const int64_t width = bytesOf(type.dtype);
  require(stored.size() >= offsets.size() * width, "it has fewer elements than sparse indices");
  std::vector<char> dense(type.bytes());
  for (const auto [k, offset] : llvm::enumerate(offsets))
    std::copy_n(stored.begin() + k * width, width, dense.begin() + offset * width);
  return {type, std::move(dense)};
}

}  // namespace ingot::tflite
