// The rows and the pixels of a camera's image.
#include "compiler/ops/camera.h"

#include "codegen/kernels/emitter.h"
#include "codegen/kernels/families.h"
#include "codegen/text/names.h"

namespace ingot {
namespace {

Kernel rowsKernel(const Layer& layer) {
  const Value* image = layer.output();
  const int64_t pixels = image->elements() / image->dim(-1), width = pixels / image->dim(1);
  return {.name = "camera rows",
          .cost = static_cast<double>(image->type().bytes()) / 2,
          .split = {.pixels = pixels, .pixelGrain = width, .canFail = true},
          .rows = RowAccess{},
          .emit = [=](Emitter& e) {
            e.include("camera.h");
            e.check(str(instance("readRows", e.image(image, width)), "(", e.context(), ", ",
                        e.pointer(image), ", ", e.pixels(), ")"),
                    Fault::RowMissing);
          }};
}

Kernel decodingKernel(const Layer& layer) {
  const Value* image = layer.output();
  const StringRef format = layer.anchor->get(attr::kind);
  return {.name = format.str() + " pixels",
          .cost = 6 * static_cast<double>(image->elements()),
          .split = {.pixels = image->elements() / image->dim(-1)},
          .rows = RowAccess{},
          .emit = [=](Emitter& e) {
            const std::string pixels =
                e.declare("Pixels", Members()
                                        .alias("In", e.image(layer.input(), 1))
                                        .alias("Out", e.image(image, 1))
                                        .constant("kChannels", image->dim(-1)));
            e.include("camera.h");
            e.call(instance("decodePixels", pixels, boolText(!format.starts_with("rgb")),
                            format == "rgb565" || format == "yuyv" ? 0 : 1),
                   {e.pointer(layer.input()), e.pointer(image), e.pixels()});
          }};
}

}  // namespace

void addCameraKernels(const Layer& layer, const KernelRequest& request, Kernels& kernels) {
  if (layer.is(ops::ReadRows) && !request.inRegion) kernels.push_back(rowsKernel(layer));
  if (layer.is(ops::DecodePixels)) kernels.push_back(decodingKernel(layer));
}

}  // namespace ingot
