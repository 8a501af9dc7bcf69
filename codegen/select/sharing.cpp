#include "codegen/select/sharing.h"

#include <map>

#include "codegen/layer/layer.h"
#include "codegen/weights/pool.h"
#include "compiler/ops/indexing.h"
#include "compiler/ops/matmul.h"
#include "compiler/ops/movement.h"
#include "compiler/ops/window.h"

namespace ingot {
namespace {

const Tensor* weightsOfProduct(const Op& op) {
  const Layer layer(op);
  return layer.is(ops::Conv) || layer.is(ops::MatMul) ? layer.input(1)->constant() : nullptr;
}

const Tensor* rowsOfGather(const Op& op) {
  const bool picksRows =
      op.is(ops::Gather) && op.get(attr::axis) == 0 && op.operand(0)->rank() == 2;
  return picksRows ? op.operand(0)->constant() : nullptr;
}

}  // namespace

std::vector<SharedWeights> sharedWeightsOf(const LayerList& list) {
  std::vector<SharedWeights> all;
  std::map<Shape, std::map<uint64_t, size_t>> found;
  for (const LayerList::Entry& layer : list.layers) {
    const Tensor* weights = weightsOfProduct(*layer.op);
    if (!weights) continue;
    const auto [entry, isNew] = found[weights->shape()].try_emplace(weights->hash(), all.size());
    if (isNew) all.emplace_back();
    all[entry->second].products.push_back(layer.op);
  }
  for (const LayerList::Entry& layer : list.layers) {
    const Tensor* rows = rowsOfGather(*layer.op);
    const auto alike = rows ? found.find({rows->shape()[1], rows->shape()[0]}) : found.end();
    if (alike == found.end()) continue;
    const Tensor columns = transposed(*rows, {1, 0});
    const auto entry = alike->second.find(columns.hash());
    if (entry == alike->second.end()) continue;
    SharedWeights& shared = all[entry->second];
    const auto isTied = [&](const Op* op) { return weightsOfProduct(*op)->identical(columns); };
    if (llvm::all_of(shared.products, isTied)) shared.gathers.push_back(layer.op);
  }
  llvm::erase_if(all, [](const SharedWeights& shared) {
    return shared.products.size() + shared.gathers.size() < 2;
  });
  return all;
}

}  // namespace ingot
