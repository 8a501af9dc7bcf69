// The layers around Fourier transforms.
#include "compiler/ops/signal.h"

#include <cmath>

#include "codegen/kernels/emitter.h"
#include "codegen/kernels/families.h"
#include "codegen/kernels/float/transforms.h"
#include "codegen/kernels/output.h"
#include "codegen/layer/forms.h"
#include "codegen/text/names.h"
#include "compiler/ops/indexing.h"

namespace ingot {
namespace {

bool isSingle(const FourierTransform& transform, const Target& target) {
  return transform.rows < target.lanes;
}

std::string functionOf(Emitter& e, const Layer& layer, const FourierTransform& transform) {
  if (transform.isFixedPoint) {
    e.include("fixed/spectrum.h");
    return layer.is(ops::Dft) ? "fixedDft" : "fixedStft";
  }
  const bool single = isSingle(transform, e.target());
  e.include(single ? "float/single_spectrum.h" : "float/spectrum.h");
  return str(layer.anchor->name(), single ? "ByRows" : "");
}

// All but `emit`. The output's rows are its axes before `firstColumn`. Each row that the transform
// takes at a time needs `spareFloats` beside its buffer.
Kernel transformKernel(const Layer& layer, const Target& target, const FourierTransform& transform,
                       int64_t firstColumn, int64_t spareFloats) {
  const int64_t rows = product(layer.output()->shape().takeFront(firstColumn));
  const Epilogue epilogue(layer);
  // The last vector or tile of results is written whole.
  const int64_t floats = transform.bufferFloats + (spareFloats + target.lanes) * transform.rows;
  return {.name = str(layer.anchor->name(), isSingle(transform, target) ? " by rows"
                                            : transform.isFixedPoint    ? " in fixed point"
                                                                        : ""),
          .cost = transform.cycles * static_cast<double>(divideUp(rows, transform.rows)) +
                  epilogue.cost(target),
          .scratchBytes = floats * bytesOf(DType::F32),
          .split = {.pixels = rows, .tilePixels = transform.rows, .cells = Ints(firstColumn, 1)},
          .accepts = [=](const Value* value, ArrayRef<int64_t> strides) {
            return value == layer.output() && epilogue.accepts(value, strides, firstColumn);
          }};
}

Kernel dftKernel(const Layer& layer, const Target& target, const FourierTransform& transform) {
  const Value *in = layer.input(), *out = layer.output();
  const int64_t spare = isSingle(transform, target) ? 2 * layer.anchor->get(attr::length)
                                                    : int64_t{out->dim(1) * out->dim(2)};
  Kernel kernel = transformKernel(layer, target, transform, 1, spare);
  kernel.emit = [=](Emitter& e) {
    Members members;
    members.alias("Transform", transform.type)
        .flag("kInverse", layer.anchor->get(attr::inverse))
        .constant("kIn", in->dim(1))
        .constant("kInParts", in->dim(2))
        .constant("kOut", out->dim(1))
        .constant("kOutParts", out->dim(2));
    e.call(instance(functionOf(e, layer, transform), e.declare("Dft", members)),
           {e.pointer(in), transform.tables(e),
            e.scratch(transform.isFixedPoint ? DType::I32 : DType::F32),
            emitOutput(e, Epilogue(layer), 1), e.pixels()});
  };
  return kernel;
}

// Each band's weights are filled up with zeros to a multiple of `grain`.
std::string bandTables(Emitter& e, const Tensor& filters, int64_t grain) {
  std::vector<int64_t> extents;
  std::vector<double> weights;
  const std::vector<Band> bands = bandsOf(filters);
  for (int64_t column = 0; column < std::ssize(bands); ++column) {
    const auto [first, count] = bands[column];
    extents.insert(extents.end(), {first, count});
    for (int64_t bin = first; bin < first + count; ++bin) {
      weights.push_back(filters.doubleAt(bin * std::ssize(bands) + column));
    }
    weights.resize(roundUp(std::ssize(weights), grain));
  }
  const std::string pointers[] = {
      e.table(Tensor::fromInts({DType::I32, {std::ssize(extents)}}, extents)),
      e.table(Tensor::fromDoubles({DType::F32, {std::ssize(weights)}}, weights))};
  return str("Bands{", join(pointers), "}");
}

// See the runtime's FixedBands.
std::string fixedBandTable(Emitter& e, const Tensor& filters) {
  std::vector<int64_t> numbers;
  const std::vector<Band> bands = bandsOf(filters);
  for (const auto [column, band] : llvm::enumerate(bands)) {
    const std::vector<double> weights =
        takeStrided(filters, {band.count}, {std::ssize(bands)},
                    band.first * std::ssize(bands) + static_cast<int64_t>(column))
            .doubles();
    double total = 1e-100;
    for (const double weight : weights) total += std::abs(weight);
    const int exponent = std::ilogb(total) - 30;
    numbers.insert(numbers.end(), {band.first, band.count, exponent});
    for (const double weight : weights)
      numbers.push_back(static_cast<int64_t>(std::ldexp(weight, -exponent)));
  }
  return str("FixedBands{", e.table(Tensor::fromInts({DType::I32, {std::ssize(numbers)}}, numbers)),
             "}");
}

std::string bandsFor(Emitter& e, const Layer& layer, const FourierTransform& transform) {
  if (!layer.input(2)) return "Bands{}";
  const Tensor& filters = *layer.input(2)->constant();
  const bool inIntegers =
      transform.isFixedPoint && layer.anchor->get(attr::power) == 2 &&
      layer.anchor->attrs().get(attr::epsilon, 0) == 0 &&
      llvm::all_of(filters.doubles(), [](double x) { return std::isfinite(x); });
  return inIntegers ? fixedBandTable(e, filters)
                    : bandTables(e, filters, e.target().lanes / transform.rows);
}

Kernel stftKernel(const Layer& layer, const Target& target, const FourierTransform& transform) {
  const Value *signal = layer.input(0), *window = layer.input(1), *filters = layer.input(2);
  const int64_t length = window->dim(0), bands = filters ? int64_t{filters->dim(1)} : 0;
  // Padded frames, complex bins, and powers with their bands all use the same room.
  const int64_t results = onesidedBins(length) + std::max(onesidedBins(length), bands);
  Kernel kernel = transformKernel(layer, target, transform, 2, results);
  kernel.emit = [=](Emitter& e) {
    const Attrs& attrs = layer.anchor->attrs();
    Members members;
    members.alias("Transform", transform.type)
        .constant("kSamples", signal->dim(1))
        .constant("kFrames", layer.output()->dim(1))
        .constant("kStep", attrs.get(attr::step))
        .constant("kPad", attrs.get(attr::pads, {0, 0})[0])
        .flag("kReflect", attrs.get(attr::reflect))
        .constant("kPower", attrs.get(attr::power))
        .constant("kBands", bands);
    e.call(
        instance(functionOf(e, layer, transform), e.declare("Stft", members)),
        {e.pointer(signal), e.pointer(window), transform.tables(e),
         floatLiteral(static_cast<float>(attrs.get(attr::epsilon, 0))),
         bandsFor(e, layer, transform), e.scratch(transform.isFixedPoint ? DType::I32 : DType::F32),
         emitOutput(e, Epilogue(layer), 2), e.pixels()});
  };
  return kernel;
}

}  // namespace

void addSignalKernels(const Layer& layer, const KernelRequest& request, Kernels& kernels) {
  if (!isFloatTransform(layer)) return;
  const bool isDft = layer.is(ops::Dft), real = !isDft || layer.input()->dim(2) == 1;
  const int64_t length = isDft ? layer.anchor->get(attr::length) : int64_t{layer.input(1)->dim(0)};
  const auto offer = [&](const FourierTransform& transform) {
    kernels.push_back((isDft ? dftKernel : stftKernel)(layer, request.target, transform));
  };
  offer(batchedTransform(length, real, request.target.lanes));
  const auto single = singleTransform(length, real, request.target.lanes);
  if (single && kSincePacking2.contains(request.packing)) offer(*single);
  const auto fixed = request.target.hasFpu ? std::nullopt : fixedPointTransform(length, real);
  if (fixed && kSincePacking2.contains(request.packing)) offer(*fixed);
}

}  // namespace ingot
