#include "codegen/select/select.h"

#include <set>

#include "codegen/kernels/families.h"
#include "codegen/layer/rings.h"
#include "codegen/select/sharing.h"
#include "compiler/ops/fused.h"

namespace ingot {
namespace {

std::string differenceAt(const Op* layer, StringRef detail) {
  if (!layer) return detail.empty() ? "" : str(": ", detail);
  return str(": the first layer that differs is ", describeLayer(*layer),
             detail.empty() ? "" : ", ", detail);
}

bool needsKernel(const Op& op) {
  return !isMovement(op) && (op.regions().empty() || op.is(ops::Fused)) &&
         &op != &op.graph().returnOp();
}

bool keepsTo(const Kernel& kernel, const Choice& choice) {
  return (choice.kernel.empty() || kernel.name == choice.kernel) &&
         (choice.tile == Tile{} || kernel.tile == choice.tile) &&
         (!choice.layout || kernel.layout == *choice.layout);
}

std::string namesOf(const Kernels& kernels) {
  std::set<std::string> names;
  for (const Kernel& kernel : kernels) names.insert(quote(kernel.name));
  return join(names);
}

// The first layer whose signature is not the one that the choices are for; null if there is none.
const Op* firstStranger(const LayerList& list, const Choices& choices) {
  for (const auto [index, layer] : llvm::enumerate(list.layers)) {
    if (index == choices.layers.size() || layer.signature != choices.layers[index].signature)
      return layer.op;
  }
  return list.layers.size() == choices.layers.size() ? nullptr : list.layers.back().op;
}

KernelRequest requestFor(const CodegenOptions& options, bool inRegion) {
  return {.target = options.target,
          .packing = options.packing,
          .winograd = options.winograd && !options.leastFlash,
          .leastFlash = options.leastFlash,
          .roundsToBFloat16 = options.roundsToBFloat16,
          .roundsActivations = options.roundsActivations,
          .ownThreads = inRegion || options.plan.sliceCycles ? 1 : options.plan.threads,
          .inRegion = inRegion,
          .hasBlob = options.weights == WeightStorage::Blob,
          .storesScales = options.storesScales};
}

Kernels sortedKernelsFor(const Layer& layer, KernelRequest request) {
  request.isOpen = layer.isOpen();
  Kernels kernels = kernelsFor(layer, request);
  llvm::erase_if(kernels, [&](const Kernel& kernel) {
    return ringReadBy(layer) &&
           (!kernel.rows || kernel.split.pixels % kernel.split.pixelGrain != 0);
  });
  for (Kernel& kernel : kernels) {
    if (layer.isOpen()) kernel.rows.reset();
  }
  if (kSincePacking2.contains(request.packing)) {
    const auto& factors = request.target.costs.factors;
    for (Kernel& kernel : kernels) {
      if (const auto found = factors.find(kernel.kind()); found != factors.end())
        kernel.cost *= found->second;
    }
  }
  llvm::stable_sort(kernels, [](const Kernel& a, const Kernel& b) { return a.cost < b.cost; });
  return kernels;
}

class Selector {
 public:
  Selector(const LayerList& list, const CodegenOptions& options)
      : list_(list),
        options_(options),
        blob_(options.matchedWeights && !options.matchedWeights->directory.empty()
                  ? &*options.matchedWeights
                  : nullptr) {}

  Selection run() {
    if (const Op* stranger = blob_ ? firstStranger(list_, blob_->choices) : nullptr) {
      throw MismatchError::ofWeights(*blob_, stranger);
    }
    if (const Op* stranger = options_.choices ? firstStranger(list_, *options_.choices) : nullptr) {
      throw MismatchError::ofChoices(*options_.choices, stranger);
    }
    Problems problems;
    for (const LayerList::Entry& layer : list_.layers) {
      if (!needsKernel(*layer.op)) continue;
      try {
        select(*layer.op, {});
        require(!selection_[layer.op].empty(), "there is no kernel for ",
                join(llvm::map_range(layer.op->operands(), std::mem_fn(&Value::type))));
      } catch (const Error& error) {
        problems.add(layer.op->describe(), error);
      }
    }
    problems.throwIfAny();
    if (kSincePacking2.contains(options_.packing)) {
      for (const SharedWeights& shared : sharedWeightsOf(list_)) share(shared);
    }
    for (const LayerList::Entry& layer : list_.layers) {
      if (needsKernel(*layer.op)) narrow(*layer.op);
    }
    Selection shared;
    for (auto& [op, kernels] : selection_) {
      kernels.shrink_to_fit();
      shared[op] = std::make_shared<const Kernels>(std::move(kernels));
    }
    return shared;
  }

 private:
  const Choice* choiceIn(const Choices* choices, const Op& op) const {
    return choices ? &choices->layers[list_.numbers.at(&op)] : nullptr;
  }
  const Choice* stored(const Op& op) const {
    return choiceIn(blob_ ? &blob_->choices : nullptr, op);
  }
  const Choice* given(const Op& op) const {
    return choiceIn(options_.choices ? &*options_.choices : nullptr, op);
  }

  // `shared` is a layout that another layer has for the same weights.
  void select(const Op& op, std::optional<WeightLayout> shared, const Op* tiedTo = nullptr) {
    KernelRequest request = requestFor(options_, &op.graph() != &list_.layers.back().op->graph());
    request.layout = std::move(shared);
    request.tiedTo = tiedTo;
    for (const Choice* choice : {given(op), stored(op)}) {
      if (choice && choice->tile != Tile{}) request.tile = choice->tile;
      if (choice && choice->layout) request.layout = choice->layout;
    }
    selection_[&op] = sortedKernelsFor(Layer(op), request);
  }

  // All take the layout that suits the one with the most work. Other forms stay on offer.
  void share(const SharedWeights& shared) {
    const Op* leader = *llvm::max_element(shared.products, [&](const Op* a, const Op* b) {
      return selection_[a].front().cost < selection_[b].front().cost;
    });
    const WeightLayout layout = selection_[leader].front().layout;
    for (const Op* op : shared.products) {
      select(*op, layout);
      Kernels& kernels = selection_[op];
      const auto reads = [&](const Kernel& kernel) { return kernel.layout == layout; };
      if (stored(*op) || given(*op) || llvm::none_of(kernels, reads)) continue;
      llvm::erase_if(kernels, [&](const Kernel& kernel) {
        return kernel.layout.form == layout.form && !reads(kernel);
      });
    }
    for (const Op* gather : shared.gathers) select(*gather, layout, leader);
  }

  void narrow(const Op& op) {
    Kernels& kernels = selection_[&op];
    const auto leavesNone = [&](const Choice* choice) {
      if (choice)
        llvm::erase_if(kernels, [&](const Kernel& kernel) { return !keepsTo(kernel, *choice); });
      return kernels.empty();
    };
    if (leavesNone(stored(op))) {
      throw MismatchError::ofWeights(
          *blob_, &op, str("for which no kernel reads ", quote(stored(op)->layout->text())));
    }
    const std::string offered = given(op) ? namesOf(kernels) : "";
    if (leavesNone(given(op))) {
      throw MismatchError::ofChoices(
          *options_.choices, &op,
          str("which has no kernel ",
              given(op)->kernel.empty() ? "" : quote(given(op)->kernel) + " ",
              "with that tile and layout, but ", offered));
    }
  }

  const LayerList& list_;
  const CodegenOptions& options_;
  const BlobDescription* blob_;
  llvm::DenseMap<const Op*, Kernels> selection_;
};

}  // namespace

Selection selectKernels(const LayerList& list, const CodegenOptions& options) {
  return Selector(list, options).run();
}

Kernels allKernelsFor(const Op& op, const CodegenOptions& options) {
  const Layer layer(op);
  KernelRequest request = requestFor(options, /*inRegion=*/false);
  Kernels all = sortedKernelsFor(layer, request);
  if (llvm::all_of(all, [](const Kernel& kernel) { return kernel.tile == Tile{}; })) return all;
  for (int64_t pixels = 1; pixels <= kMostTilePixels; ++pixels) {
    for (int64_t vectors = 1;
         vectors <= kMostTileVectors && pixels * vectors < options.target.vectorRegisters;
         ++vectors) {
      request.tile = {pixels, vectors * options.target.lanes};
      for (Kernel& kernel : sortedKernelsFor(layer, request)) {
        const Choice choice = kernel.choice();
        if (llvm::none_of(all, [&](const Kernel& known) { return keepsTo(known, choice); }))
          all.push_back(std::move(kernel));
      }
    }
  }
  llvm::stable_sort(all, [](const Kernel& a, const Kernel& b) { return a.cost < b.cost; });
  return all;
}

MismatchError MismatchError::ofWeights(const BlobDescription& blob, const Op* layer,
                                       StringRef detail) {
  return {blob.path,
          Error("these weights are for other code" + differenceAt(layer, detail),
                "compile with the model, target and options that made them; or leave out "
                "--match-weights, and replace the code and the weights together")};
}

MismatchError MismatchError::ofChoices(const Choices& choices, const Op* layer, StringRef detail) {
  return {choices.path, Error("these choices are for other code" + differenceAt(layer, detail),
                              "run 'ingot tune' again, with this model, target and options")};
}

}  // namespace ingot
