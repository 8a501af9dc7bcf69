// The operators that prepare features, most of them from ai.onnx.ml.
#include <cmath>

#include "compiler/frontend/indices.h"
#include "compiler/frontend/walk/counted.h"
#include "compiler/onnx/parts/scores.h"

namespace ingot::frontend {
namespace {

Expr listOf(Node& n, StringRef name, DType dtype) {
  const std::vector<double> values = n.reals(name);
  return reals(n.b, {std::ssize(values)}, values, dtype);
}

Expr integerList(Node& n, StringRef name) {
  const Ints values = n.ints(name);
  return integers(n.b, {std::ssize(values)}, values);
}

void refuseStrings(Node& n) {
  for (const SourceAttr& attr : n.attrs()) {
    require(!StringRef(attr.name).ends_with("_strings"),
            "it works on strings, which ingot does not support");
  }
}

Expr arrayFeatureExtractor(Node& n) {
  const Expr x = n.inputOfRankAtLeast(0, 1);
  const Expr y = gathered(x, flattened(n.input(1)), x->rank() - 1);
  return x->rank() == 1 ? withAxis(y, 0) : y;
}

Expr binarizer(Node& n) {
  const DType dtype = n.input(0)->dtype();
  return (n.input(0).to(workingType(dtype)) > n.real("threshold", 0)).to(dtype);
}

Value* featureVectorizer(Node& n) {
  const Ints widths = n.ints("inputdimensions");
  require(widths.size() == n.inputCount(), "it needs a dimension for each input");
  Values parts;
  for (const auto [input, width] : llvm::zip(n.inputs(), widths)) {
    const Expr x = asMatrix(n.expr(input), input->rank() > 1).to(DType::F32);
    const int64_t kept = std::min(checkedProduct({width}), x->dim(1));
    parts.push_back(pad(n.b, sliced(x, 1, 0, kept), {0, 0}, {0, width - kept}, x.like(0)));
  }
  return concat(n.b, parts, 1);
}

Expr imputer(Node& n) {
  const Expr x = n.input(0);
  const double missing = n.real("replaced_value_float", 0);
  const Expr missingInteger = integers(n.b, {}, {n.integer("replaced_value_int64", 0)});
  if (!isFloat(x->dtype())) {
    return x.to(DType::I64)
        .equals(missingInteger)
        .select(integerList(n, "imputed_value_int64s").to(x->dtype()), x);
  }
  return (std::isnan(missing) ? x.apply(ops::IsNan) : x.equals(x.like(missing)))
      .select(listOf(n, "imputed_value_floats", x->dtype()), x);
}

Expr labelEncoder(Node& n) {
  refuseStrings(n);
  const auto table = [&](const std::string& role) {
    if (n.hasAttr(role + "_tensor"))
      return flattened(n.expr(n.b.constant(n.tensor(role + "_tensor"))));
    return n.hasAttr(role + "_floats") ? listOf(n, role + "_floats", DType::F32)
                                       : integerList(n, role + "_int64s");
  };
  const Expr x = withAxis(flattened(n.input(0)), 1), keys = table("keys").to(x->dtype()),
             values = table("values");
  require(keys->shape() == values->shape(), "its keys and values differ in number");
  n.ignore("default_string");
  const Expr asReal = reals(n.b, {1}, {n.real("default_float", -0.0)});
  const Expr asInteger = integers(n.b, {1}, {n.integer("default_int64", -1)});
  const Expr fallback = n.hasAttr("default_tensor")
                            ? reshaped(n.expr(n.b.constant(n.tensor("default_tensor"))), {1})
                        : isFloat(values->dtype()) ? asReal
                                                   : asInteger;
  Expr matches = x.equals(keys);
  if (isFloat(x->dtype())) matches = matches | (x.apply(ops::IsNan) & keys.apply(ops::IsNan));
  // The last key that matches, counted from 1.
  const Expr found = reduced(
      matches.to(DType::I32) * (positions(n.b, keys->dim(0), 0, 1, DType::I32) + 1), "max", {1});
  return reshaped(gathered(concatenated({fallback.to(values->dtype()), values}, 0), found, 0),
                  n.input(0)->shape());
}

Expr normalizer(Node& n) {
  const Expr x = featuresOf(n);
  const std::string norm = n.word("norm", "MAX");
  const Expr size = norm == "MAX"  ? reduced(x, "max", {1})
                    : norm == "L1" ? reduced(x.apply(ops::Abs), "sum", {1})
                                   : reduced(x * x, "sum", {1}).apply(ops::Sqrt);
  return reshaped(x / size.equals(x.like(0)).select(x.like(1), size), n.input(0)->shape());
}

Expr oneHotEncoder(Node& n) {
  refuseStrings(n);
  const Expr x = n.input(0).to(DType::I64);
  const Expr hot = withAxis(x, x->rank()).equals(integerList(n, "cats_int64s"));
  if (n.flag("zeros", true)) return hot.to(DType::F32);
  const Expr allKnown = reduced(reduced(hot, "max", {x->rank()}), "min", iota(x->rank()));
  return guarded(hot.to(DType::F32), reshaped(allKnown, {}));
}

Expr scaler(Node& n) {
  DType dtype = workingType(n.input(0)->dtype());
  if (dtype == DType::F64 && keepsFault(n, "rounds its input to float")) dtype = DType::F32;
  Expr y = n.input(0).to(dtype);
  if (n.hasAttr("offset")) y = y - listOf(n, "offset", dtype);
  if (n.hasAttr("scale")) y = y * listOf(n, "scale", dtype);
  return y.to(DType::F32);
}

Item zipMap(Node& n) {
  n.ignore("classlabels_int64s");
  n.ignore("classlabels_strings");
  n.note("is dropped: its output is a tensor with a column for each label");
  return Item::standIn(n.input(0));
}

// How often each of [grams, length] occurs in each row of x, with up to `skips` items between.
Expr gramCounts(Expr x, Expr grams, int64_t skips) {
  const int64_t length = grams->dim(1);
  Expr counts = filled(x.builder(), {DType::F32, {x->dim(0), 1, grams->dim(0)}}, 0);
  for (int64_t step = 1; step - 1 <= (length > 1 ? skips : 0) && (length - 1) * step < x->dim(1);
       ++step) {
    const int64_t starts = x->dim(1) - (length - 1) * step;
    const auto matchAt = [&](int64_t i) {
      return withAxis(sliced(x, 1, i * step, starts), 2).equals(picked(grams, 1, i));
    };
    Expr matches = matchAt(0);
    for (int64_t i = 1; i < length; ++i) matches = matches & matchAt(i);
    counts = counts + reduced(matches.to(DType::F32), "sum", {1});
  }
  return withoutAxes(counts, {1});
}

Expr tfIdfVectorizer(Node& n) {
  refuseStrings(n);
  const Expr input = n.inputOfRankAtLeast(0, 1),
             x = asMatrix(input, input->rank() > 1).to(DType::I64);
  const Expr pool = integerList(n, "pool_int64s");
  const Ints columns = n.ints("ngram_indexes");
  Ints starts = n.ints("ngram_counts");
  starts.push_back(pool->dim(0));
  require(!columns.empty() && starts[0] == 0 && llvm::is_sorted(starts),
          "its n-grams are malformed");
  const int64_t least = n.positive("min_gram_length"), most = n.positive("max_gram_length");
  const int64_t skips = n.integer("max_skip_count");
  SmallVector<Expr> parts;
  for (int64_t length = 1; length < std::ssize(starts); ++length) {
    const int64_t size = starts[length] - starts[length - 1];
    const Expr grams = reshaped(sliced(pool, 0, starts[length - 1], size), {size / length, length});
    parts.push_back(gramCounts(x, grams, skips) * (length >= least && length <= most ? 1 : 0));
  }
  const int64_t width = checkedProduct({*llvm::max_element(columns)}) + 1;
  Expr y = scattered(filled(n.b, {DType::F32, {x->dim(0), width}}, 0), n.b.indices(columns),
                     concatenated(parts, 1), 1, "add");
  const std::string mode = n.word("mode");
  if (mode == "IDF") y = y.min(y.like(1));
  if (!n.reals("weights").empty() && mode != "TF") y = y * listOf(n, "weights", DType::F32);
  return input->rank() == 1 ? flattened(y) : y;
}

}  // namespace

Operators mlFeatureOperators() {
  return {
      {"ArrayFeatureExtractor", 2, 2, "", arrayFeatureExtractor, kMlDomain},
      {"Binarizer", 1, 1, "threshold", binarizer, kMlDomain},
      {"FeatureVectorizer", 1, kAnyCount, "inputdimensions", featureVectorizer, kMlDomain},
      {"Imputer", 1, 1,
       "imputed_value_floats imputed_value_int64s replaced_value_float replaced_value_int64",
       imputer, kMlDomain},
      {"LabelEncoder", 1, 1,
       "classes_strings default_float default_int64 default_string default_tensor keys_floats "
       "keys_int64s keys_strings keys_tensor values_floats values_int64s values_strings "
       "values_tensor",
       labelEncoder, kMlDomain},
      {"Normalizer", 1, 1, "norm=MAX|L1|L2", normalizer, kMlDomain},
      {"OneHotEncoder", 1, 1, "cats_int64s cats_strings zeros", oneHotEncoder, kMlDomain},
      {"Scaler", 1, 1, "offset scale", scaler, kMlDomain},
      {"TfIdfVectorizer", 1, 1,
       "max_gram_length max_skip_count min_gram_length mode=TF|IDF|TFIDF ngram_counts "
       "ngram_indexes pool_int64s pool_strings weights",
       tfIdfVectorizer},
      {"ZipMap", 1, 1, "classlabels_int64s classlabels_strings", zipMap, kMlDomain},
  };
}

}  // namespace ingot::frontend
