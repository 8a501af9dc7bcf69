#include "tools/lib/quantizer/data.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include <cmath>

#include "compiler/ops/indexing.h"
#include "compiler/support/files.h"
#include "tools/lib/samples/npy.h"
#include "tools/lib/samples/npz.h"
#include "tools/lib/samples/samples.h"

namespace ingot::quantizer {
namespace {

using frontend::Declaration;

constexpr StringRef kLabels = "labels";

std::string shapeText(const Declaration& input) {
  return bracketed(llvm::map_range(*input.dims, [](const frontend::Dimension& dim) {
    return dim.size >= 0 ? str(dim.size) : dim.symbol.empty() ? "?" : printable(dim.symbol);
  }));
}

// The shape with as many 1s before it as the input needs, if the input takes that.
std::optional<Shape> fitted(Shape shape, const Declaration& input) {
  if (!input.dims) return shape.insert(shape.begin(), 1), shape;
  const int64_t lacking = std::ssize(*input.dims) - std::ssize(shape);
  if (lacking < 0) return std::nullopt;
  shape.insert(shape.begin(), lacking, 1);
  for (const auto [axis, dim] : llvm::enumerate(*input.dims)) {
    if (dim.size >= 0 ? shape[axis] != dim.size : axis > 0 && axis < lacking) return std::nullopt;
  }
  return shape;
}

// The array as [sequences, calls, the input's shape].
Tensor byCalls(const Tensor& array, const Declaration& input, bool hasState) {
  const Shape& all = array.shape();
  const auto laidOut = [&](int64_t sequences, int64_t calls,
                           const Shape& rest) -> std::optional<Tensor> {
    std::optional<Shape> shape = fitted(rest, input);
    if (!shape) return std::nullopt;
    shape->insert(shape->begin(), {sequences, calls});
    return array.reshaped(*shape);
  };
  std::optional<Tensor> result;
  if (hasState && all.size() > 2 && all[1] > 1) result = laidOut(all[0], all[1], all.dropFront(2));
  if (!result && !all.empty())
    result =
        laidOut(hasState ? 1 : int64_t{all[0]}, hasState ? int64_t{all[0]} : 1, all.dropFront());
  if (!result) result = laidOut(1, 1, all);
  const int64_t batch = input.dims && !input.dims->empty() ? input.dims->front().size : 0;
  if (!result && !hasState && batch > 1 && !all.empty() && all[0] % batch == 0) {
    Shape one = all;
    one[0] = batch;
    result = laidOut(all[0] / batch, 1, one);
  }
  if (result) return *result;
  throw Error(str("the samples for input ", quote(input.name), " have the shape ", bracketed(all),
                  ", but it takes ", shapeText(input)),
              "put the samples along a first axis, each with the input's shape and order of axes");
}

Tensor converted(const Tensor& array, const Declaration& input) {
  const DType dtype = input.dtype.value_or(array.dtype());
  Tensor result;
  try {
    result = convertedTo(dtype, array);
  } catch (const Error& error) {
    throw error.at("input " + quote(input.name));
  }
  for (int64_t i = 0; isFloat(dtype) && i < result.elements(); ++i) {
    if (std::isfinite(result.doubleAt(i))) continue;
    throw Error(
        str("sample ", i / product(array.shape().dropFront(2)), " of input ", quote(input.name),
            " holds ", std::isnan(result.doubleAt(i)) ? "a NaN" : "an infinity"),
        "leave out or mend the samples that are not finite");
  }
  return result;
}

std::vector<int64_t> classesIn(const Tensor& labels) {
  require(labels.type().rank() > 0 && labels.elements() == labels.shape()[0] &&
              llvm::all_of(labels.doubles(), [](double x) { return x >= 0 && x == std::floor(x); }),
          "the labels are ", labels.type(), ", and must be the number of a class for each sample");
  return labels.ints();
}

std::vector<NamedTensor> arraysIn(StringRef path) {
  const auto file = readFile(path);
  if (isNpy(file->getBuffer())) return {{"", parseNpy(file->getBuffer())}};
  if (isNpz(file->getBuffer())) return readNpz(path);
  throw Error("this is neither a .npy nor a .npz file",
              "save the samples with numpy.save or numpy.savez");
}

class DataReader {
 public:
  DataReader(const frontend::SourceGraph& model, ArrayRef<StatePair> states)
      : hasState_(!states.empty()) {
    for (const Declaration& input : model.inputs) {
      if (llvm::none_of(states, [&](const StatePair& pair) { return pair.input == input.name; }))
        inputs_.push_back(&input);
    }
    require(!inputs_.empty(), "the model has no input to give samples to");
  }

  void add(StringRef path) {
    std::vector<NamedTensor> arrays = arraysIn(path);
    llvm::erase_if(arrays, [&](const NamedTensor& array) {
      const bool isLabels = array.name == kLabels && !isInput(kLabels);
      if (isLabels)
        llvm::append_range(
            data.labels,
            classesIn(array.tensor.elements() == 1 ? array.tensor.reshaped({1}) : array.tensor));
      return isLabels;
    });
    Sample whole;
    for (const Declaration* input : inputs_)
      whole.push_back(
          {input->name, converted(byCalls(arrayFor(*input, arrays), *input, hasState_), *input)});
    split(whole);
  }

  Data data;

 private:
  bool isInput(StringRef name) const {
    return llvm::any_of(inputs_, [&](const Declaration* input) { return input->name == name; });
  }

  const Tensor& arrayFor(const Declaration& input, ArrayRef<NamedTensor> arrays) const {
    if (arrays.size() == 1 && inputs_.size() == 1) return arrays[0].tensor;
    for (const NamedTensor& array : arrays) {
      if (array.name == input.name) return array.tensor;
    }
    throw Error(
        str("there are no samples for input ", quote(input.name)),
        str("give a .npz file with an array for each of ",
            join(llvm::map_range(inputs_, [](const Declaration* x) { return quote(x->name); })),
            ", or feed an output back with --state"));
  }

  // An input that has only one sample keeps it throughout.
  void split(const Sample& whole) {
    const auto countOf = [](const NamedTensor& x) { return x.tensor.shape().takeFront(2); };
    const NamedTensor& most = *llvm::max_element(whole, [&](const auto& a, const auto& b) {
      return product(countOf(a)) < product(countOf(b));
    });
    for (const NamedTensor& x : whole) {
      require(countOf(x) == countOf(most) || product(countOf(x)) == 1, "there are ",
              counted(product(countOf(x)), "sample"), " for input ", quote(x.name), ", but ",
              product(countOf(most)), " for ", quote(most.name));
    }
    for (int64_t call = 0; call < product(countOf(most)); ++call) {
      if (call % countOf(most)[1] == 0) data.sequences.emplace_back();
      Sample& sample = data.sequences.back().emplace_back();
      for (const auto& [name, all] : whole) {
        const Shape shape = all.shape().dropFront(2);
        sample.push_back(
            {name,
             takeStrided(all, shape, stridesOf(shape),
                         product(shape) == all.elements() ? 0 : call * int64_t{product(shape)})});
      }
    }
  }

  std::vector<const Declaration*> inputs_;
  bool hasState_;
};

std::vector<std::string> filesIn(StringRef folder, StringRef labels) {
  std::vector<std::string> files;
  std::error_code failure;
  for (llvm::sys::fs::directory_iterator entry(folder, failure), end; !failure && entry != end;
       entry.increment(failure)) {
    const StringRef path = entry->path();
    const bool isArrays = path.ends_with_insensitive(".npy") || path.ends_with_insensitive(".npz");
    if (isArrays && !llvm::sys::path::filename(path).starts_with(".") &&
        !llvm::sys::fs::equivalent(path, labels))
      files.push_back(path.str());
  }
  require(!failure, "cannot read the folder ", quote(folder), ": ", failure.message());
  require(!files.empty(), "the folder ", quote(folder), " has no .npy or .npz file");
  llvm::sort(files, [](StringRef a, StringRef b) { return a.compare_numeric(b) < 0; });
  return files;
}

}  // namespace

int64_t Data::calls() const {
  int64_t count = 0;
  for (const Sequence& sequence : sequences) count += std::ssize(sequence);
  return count;
}

Data Data::few(int64_t most) const {
  Data some;
  for (size_t i = 0; i < sequences.size(); i += divideUp(calls(), most))
    some.sequences.push_back(sequences[i]);
  return some;
}

Data readData(StringRef path, StringRef labels, const frontend::SourceGraph& model,
              ArrayRef<StatePair> states) {
  DataReader reader(model, states);
  for (const std::string& file :
       llvm::sys::fs::is_directory(path) ? filesIn(path, labels) : std::vector{path.str()})
    inFile(file, [&] { reader.add(file); });
  Data& data = reader.data;
  if (!labels.empty())
    data.labels =
        inFile(labels, [&] { return classesIn(parseNpy(readFile(labels)->getBuffer())); });
  inFile(path, [&] {
    require(data.calls() > 0, "there are no samples");
    require(data.labels.empty() || data.labels.size() == data.sequences.size(), "there are ",
            counted(data.labels.size(), "label"), " for ",
            counted(data.sequences.size(), states.empty() ? "sample" : "sequence"));
  });
  return std::move(data);
}

void checkVariety(const Data& data, Remarks& remarks) {
  constexpr int64_t kEnough = 32;
  bool anyVaries = false;
  for (const auto [index, input] : llvm::enumerate(data.first())) {
    const bool isSame = llvm::all_of(data.sequences, [&](const Sequence& sequence) {
      return llvm::all_of(sequence, [&](const Sample& sample) {
        return sample[index].tensor.identical(input.tensor);
      });
    });
    anyVaries |= !isSame || !input.tensor.splat();
    if (isSame && data.calls() > 1 && isFloat(input.tensor.dtype()))
      remarks.notes.push_back(str("input ", quote(input.name),
                                  " is the same in every sample, so other values may be clipped"));
  }
  if (!anyVaries)
    throw Error("the samples are constant: each input has one value throughout",
                "give samples like those that the model will meet");
  if (data.calls() < kEnough)
    remarks.notes.push_back(str("with only ", counted(data.calls(), "sample"),
                                " the ranges may be too narrow; 100 or more are usual"));
}

}  // namespace ingot::quantizer
