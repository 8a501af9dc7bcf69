// What a kernel writes its call with. The strings are C++ expressions, inside namespace ingot.
#pragma once

#include <memory>

#include "codegen/kernels/kernel.h"
#include "codegen/layer/strides.h"
#include "codegen/text/members.h"
#include "codegen/weights/pool.h"

namespace ingot {

struct Plan;

// Values of NAME_run's result. They are part of the contract.
enum class Fault : uint8_t {
  IndexOutOfRange = 1,
  SizeOutOfRange = 2,
  HandOffFailed = 3,
  RowMissing = 4
};

// The part of a layer that the statement being written computes.
struct Portion {
  std::string pixels, blocks;  // Ranges.
  Ints pixelCounts;            // Every size that `pixels` takes at run time, or sums of those.
  bool isOpen = false;         // Whether the ranges follow the sizes of a run.
  bool endsAnywhere = false;   // Whether `pixels` may then have any size at all.
};

// What an array holds, which decides whether it goes into a blob.
enum class Contents : uint8_t {
  Weights,  // What another blob may change.
  Table,    // What follows from the layer itself.
  Code,     // The same, and it is needed before there is a blob.
};

// A layer that calls the user's FUNCTION_setup, FUNCTION_run and FUNCTION_teardown.
struct HandOff {
  std::string function;
  std::string layerElements =
      "";  // The C type of an accelerator's tensors; empty for an extern op.
  bool isGraph = false;

  StringRef descriptorType() const {
    return isGraph ? "ingot_graph" : layerElements.empty() ? "ingot_operator" : "ingot_layer";
  }
};

class Emitter {
 public:
  explicit Emitter(Portion portion) : portion_(std::move(portion)) {}
  virtual ~Emitter() = default;

  virtual const Target& target() const = 0;
  virtual void include(StringRef runtimeHeader) = 0;
  // These give the name of a struct, and of an array for a hand-off's descriptor. Equal ones share
  // it.
  virtual std::string declare(StringRef stem, const Members& members) = 0;
  virtual std::string declareArray(StringRef stem, StringRef type, ArrayRef<std::string> items) = 0;

  // A pointer to the first element of an operand or a result. A constant is stored as it is.
  virtual std::string pointer(const Value* value) = 0;
  virtual std::string pointer(const View& view, DType dtype) = 0;
  // The value of a constant whose elements are all the same, which becomes part of the code.
  virtual std::string literal(const Value* value) = 0;
  // The value of a tensor of one element.
  std::string scalar(const Value* value);
  virtual const View& view(const Value* value) const = 0;
  virtual Ints strides(const Value* value) const = 0;
  // With 0 along the axes that repeat.
  Ints repeatingStrides(const Value* value) const;
  // How many pixels a ring buffer holds; 0 for a whole tensor.
  virtual int64_t ringPixels(const Value* value) const = 0;
  // Where in its ring the value's row 0 is kept.
  virtual int64_t firstRingRow(const Value* value) const = 0;
  // Whether a call's pixels may run over the end of the value's ring.
  virtual bool wrapsAround(const Value* value) const = 0;
  // The Image type of a value with even pixel strides, taken as rows of `width` pixels.
  std::string image(const Value* value, int64_t width) const;

  // Its value in this run, as an int64_t and as an int.
  virtual std::string size(Extent extent) = 0;
  std::string intSize(Extent extent) {
    return extent.isFixed() ? str(extent) : str("asInt(", size(extent), ")");
  }
  // The runtime's Sizes that the arena holds, to assign to.
  virtual std::string storedSizes() = 0;
  // A Needed with this call's pixels.
  std::string needed(Extent size, Extent count = 0) {
    return str("Needed{", pixels(), ", ", intSize(size), ", ", intSize(count), "}");
  }

  // A pointer into the layer's scratch bytes.
  virtual std::string scratch(DType dtype, int64_t byteOffset = 0) = 0;
  virtual View scratchView(ArrayRef<int64_t> shape) const = 0;
  virtual std::string context() = 0;

  // The address of an array. Each of a layer's arrays of weights has a `role` of its own, which is
  // the same for all kernels of one layout.
  virtual std::string store(Contents contents, StringRef role, StoredArray array) = 0;
  // The same as pointers to elements. `pack` runs when the file is written.
  std::string table(const Tensor& tensor);
  std::string weights(const Tensor& packed, StringRef role = "weights");
  std::string weights(const Type& type, Tensors sources, std::function<Tensor()> pack);

  // What follows from scales and zero points is in the blob if this is so, and else in the code.
  virtual bool storesScales() const = 0;
  std::string scaleTable(StringRef role, const Tensor& tensor);
  std::string scaleNumber(StringRef role, int64_t value, DType dtype = DType::I32);
  // An object of the runtime's `Type<numbers...>`, or of its twin StoredType.
  struct Object {
    std::string type, value;
  };
  Object scaleObject(StringRef type, ArrayRef<int64_t> numbers);

  const std::string& pixels() const { return portion_.pixels; }
  const std::string& blocks() const { return portion_.blocks; }
  // Whether one call computes all the pixels.
  virtual bool isWhole() const = 0;
  // The largest tile that fits what tiles of `tile` pixels leave of any range; 0 if they leave
  // none, and -1 if they may leave any number.
  int64_t tailOf(int64_t tile) const;

  void statement(StringRef text) { code_ += str(text, "\n"); }
  void call(StringRef function, ArrayRef<std::string> arguments);
  // Returns the fault from the model's function unless the condition holds.
  virtual void check(StringRef condition, Fault fault) = 0;
  // Declares a descriptor with these fields, and calls FUNCTION_run with it, its handle and
  // `arguments`.
  virtual void handOff(HandOff call, ArrayRef<std::string> fields, StringRef arguments) = 0;
  // Calls FUNCTION_run on the arrays `from` and `to`. `description` is statements that define the
  // variable `graph`. Where set-up has refused that, `ownCall` runs, if there is one.
  virtual void handOffGraph(StringRef function, StringRef description, StringRef ownCall) = 0;
  // The statement that runs a region's plan in the layer's scratch, and returns its fault.
  virtual std::string regionCall(const Plan& region, ArrayRef<std::string> arguments) = 0;

  // A dense value of which only the latest rows exist.
  struct Ring {
    const Value* value = nullptr;
    std::string pointer = "";
    int64_t rows = 0;
  };
  // For a call that a loop makes on the range `pixels`, which takes `strip` of this one's at a
  // time.
  virtual std::unique_ptr<Emitter> inStrips(std::string pixels, int64_t strip,
                                            Ring input) const = 0;

  const std::string& code() const { return code_; }

  // Set by a kernel whose instance must not depend on scales or strides.
  bool sharesKernel = false;

 protected:
  Portion portion_;

 private:
  std::string code_;
};

// "at<float>(bytes, offset)"
std::string typedPointer(DType dtype, StringRef bytes, StringRef offset = "0");

}  // namespace ingot
