#include "compiler/frontend/walk/inputs.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>

namespace ingot::frontend {
namespace {

// The last one given wins.
template <class T>
const T* findNamed(const std::vector<std::pair<std::string, T>>& entries, StringRef name) {
  for (const auto& [key, value] : llvm::reverse(entries)) {
    if (key == name) return &value;
  }
  return nullptr;
}

bool isOneWord(StringRef symbol) {
  return !symbol.empty() &&
         llvm::all_of(symbol, [](char c) { return llvm::isAlnum(c) || c == '_'; });
}

std::string describeDims(ArrayRef<Dimension> dims, StringRef separator) {
  Names words;
  for (const Dimension& dim : dims) {
    const bool plain = isOneWord(dim.symbol);
    words.push_back(dim.size >= 0 ? str(dim.size) : plain ? StringRef(dim.symbol).upper() : "N");
  }
  return join(words, separator);
}

// Whether an unbound first dimension counts examples, and not the steps of a sequence or pixels.
bool leadsWithBatch(ArrayRef<Dimension> dims) {
  if (dims.empty() || dims[0].size >= 0) return false;
  const std::string symbol = StringRef(dims[0].symbol).lower();
  const auto mentions = [&](StringRef word) { return StringRef(symbol).contains(word); };
  constexpr const char* kOthers[] = {"seq", "time", "len", "frame", "height", "width"};
  return mentions("batch") || (dims.size() > 1 && llvm::none_of(kOthers, mentions));
}

// "16000", "true" or "[[1, 2], [3, 4]]", as a flat list.
Tensor parseNumbers(StringRef text, DType dtype) {
  SmallVector<StringRef> words;
  llvm::SplitString(text, words, "[], \t");
  std::vector<double> reals(words.size());
  std::vector<int64_t> ints(words.size());
  for (const auto [word, real, integer] : llvm::zip(words, reals, ints)) {
    if (isFloat(dtype)) {
      require(!word.getAsDouble(real), quote(word), " is neither a number nor a file");
    } else if (dtype == DType::Bool) {
      integer = word == "1" || word.equals_insensitive("true");
      require(integer || word == "0" || word.equals_insensitive("false"), quote(word),
              " is neither true nor false");
    } else {
      require(!word.getAsInteger(10, integer), quote(word), " is neither an integer nor a file");
      require(integer >= lowestOf(dtype) && (dtype == DType::U64 || integer <= highestOf(dtype)),
              integer, " is out of range for ", dtype);
    }
  }
  const Type type{dtype, {std::ssize(words)}};
  return isFloat(dtype) ? Tensor::fromDoubles(type, reals) : Tensor::fromInts(type, ints);
}

class Binder {
 public:
  explicit Binder(Scope& scope)
      : scope_(scope), session_(scope.session()), options_(session_.options) {
    llvm::StringSet<> initialized;
    for (const Initializer& initializer : session_.model.graph.initializers) {
      initialized.insert(initializer.name);
    }
    for (const Declaration& input : session_.model.graph.inputs) {
      if (initialized.contains(input.name) && !findNamed(options_.constants, input.name)) continue;
      if (!input.sequence || !addElements(input)) inputs_.push_back(input);
    }
  }

  void run() {
    checkNames();
    for (const auto& [symbol, size] : options_.dims) {
      session_.symbols[symbol] = size;
      require(size.isFixed() || kSincePacking2.contains(options_.packing),
              "an open --dim needs packing 2");
    }
    forEachInput(&Binder::applyShape);
    forEachInput(&Binder::assumeLength);
    forEachInput(&Binder::takeUsualSizes);
    forEachInput(&Binder::defaultBatch);
    reportSharedSymbols();
    forEachInput(&Binder::define);
    session_.parameters = llvm::count_if(inputs_, [&](const Declaration& input) {
      return !findNamed(options_.constants, input.name);
    });
    for (const auto& [name, length] : sequences_) defineSequence(name, length);
  }

 private:
  // The elements of a sequence are inputs of their own, as many as the options mention.
  bool addElements(const Declaration& sequence) {
    for (int64_t length = 0;; ++length) {
      Declaration element = sequence;
      element.name = elementName(sequence.name, length);
      element.sequence = false;
      if (!findNamed(options_.shapes, element.name) && !findNamed(options_.samples, element.name)) {
        if (length > 0) sequences_.emplace_back(sequence.name, length);
        return length > 0;
      }
      inputs_.push_back(element);
    }
  }

  void defineSequence(StringRef name, int64_t length) {
    Values elements;
    for (int64_t i = 0; i < length; ++i)
      elements.push_back(scope_.lookup(elementName(name, i)).value);
    scope_.define(
        name, llvm::is_contained(elements, nullptr) ? Item::failed() : Item::sequence(elements));
  }

  void forEachInput(void (Binder::*step)(Declaration&)) {
    for (Declaration& input : inputs_) {
      if (failed_.contains(input.name)) continue;
      try {
        (this->*step)(input);
      } catch (const Error& error) {
        const Problem& problem = error.problems().front();
        const std::string what = str("input ", quote(input.name), " ", problem.what);
        if (matters(input)) {
          session_.problems.push_back({what, problem.hint});
        } else {
          session_.note(what + "; nothing reads it, so it is no parameter");
        }
        giveUp(input);
      }
    }
  }

  bool matters(const Declaration& input) const {
    return input.isRead || findNamed(options_.shapes, input.name) ||
           findNamed(options_.constants, input.name);
  }

  void giveUp(const Declaration& input) {
    failed_.insert(input.name);
    scope_.define(input.name, Item::failed());
  }

  // The size that its name has. A name such as "past + new" follows from the others.
  std::optional<Extent> namedSize(const Dimension& dim) const {
    const auto find = [&](StringRef name) {
      const auto found = session_.symbols.find(name.str());
      return found == session_.symbols.end() ? std::nullopt : std::optional(found->second);
    };
    if (const std::optional<Extent> own = find(dim.symbol)) return own;
    return llvm::any_of(dim.symbol, llvm::isAlpha) ? parseExtent(dim.symbol, find) : std::nullopt;
  }

  // The symbols that are all that an input's shape still lacks; none if it lacks anything else.
  Names missingSymbols(const Declaration& input) const {
    Names symbols;
    for (const Dimension& dim : input.dims.value_or(std::vector<Dimension>())) {
      if (dim.size >= 0 || namedSize(dim)) continue;
      if (dim.symbol.empty()) return {};
      symbols.push_back(dim.symbol);
    }
    return symbols;
  }

  // One problem for all inputs, where --dim takes no more flags than --shape would.
  void reportSharedSymbols() {
    std::vector<const Declaration*> unbound;
    Names symbols, flags;
    for (const Declaration& input : inputs_) {
      const Names missing = missingSymbols(input);
      if (missing.empty() || failed_.contains(input.name) || !input.isRead ||
          findNamed(options_.constants, input.name)) {
        continue;
      }
      unbound.push_back(&input);
      for (const std::string& symbol : missing) {
        if (llvm::is_contained(symbols, symbol)) continue;
        symbols.push_back(symbol);
        flags.push_back("--dim " + (isOneWord(symbol) ? symbol + "=N" : quote(symbol + "=N")));
      }
    }
    if (unbound.size() < 2 || symbols.size() > unbound.size()) return;
    session_.problems.push_back(
        {str("input ", quote(unbound[0]->name), " and ", unbound.size() - 1,
             " more have the unbound dimension", symbols.size() > 1 ? "s " : " ",
             join(llvm::map_range(symbols, quote), " and ")),
         "add " + join(flags, " ")});
    for (const Declaration* input : unbound) giveUp(*input);
  }

  void checkName(StringRef flag, StringRef name, StringRef kind, const Names& known) {
    if (llvm::is_contained(known, name)) return;
    std::string hint = suggestion(name, known);
    if (hint.empty()) {
      hint = known.empty() ? "it has none" : "it has " + join(llvm::map_range(known, quote));
    }
    session_.problems.push_back({str(flag, ": the model has no ", kind, " ", quote(name)), hint});
  }

  void checkNames() {
    Names names, symbols;
    for (const Declaration& input : inputs_) {
      names.push_back(input.name);
      for (const Dimension& dim : input.dims.value_or(std::vector<Dimension>())) {
        if (!dim.symbol.empty() && !llvm::is_contained(symbols, dim.symbol)) {
          symbols.push_back(dim.symbol);
        }
      }
    }
    for (const auto& entry : options_.shapes) checkName("--shape", entry.first, "input", names);
    for (const auto& entry : options_.constants) checkName("--const", entry.first, "input", names);
    for (const auto& entry : options_.dims) checkName("--dim", entry.first, "dimension", symbols);
  }

  void bind(Declaration& input, const Shape& shape, bool isSample = false) {
    if (!input.dims) input.dims.emplace(shape.size());
    const auto fits = [](const Dimension& dim, int64_t size) {
      return dim.size < 0 || dim.size == size;
    };
    require(std::ranges::equal(*input.dims, shape, fits), "has the shape [",
            describeDims(*input.dims, ", "), "], which ", bracketed(shape), " does not fit");
    for (const auto [dim, size] : llvm::zip(*input.dims, shape)) {
      if (isSample && !namedSize(dim).value_or(0).isFixed()) continue;
      dim.size = size;
      if (!dim.symbol.empty()) session_.symbols.try_emplace(dim.symbol, size);
    }
  }

  void applyShape(Declaration& input) {
    require(input.unsupported.empty(), "holds ", input.unsupported,
            ", which ingot does not support");
    if (input.sequence) {
      throw Error("is a sequence, whose length must be known at compile time",
                  str("add --shape ", quote(elementName(input.name, 0) + "=AxB"),
                      " and so on for each element"));
    }
    require(input.dtype.has_value(), "has no element type");
    if (const Shape* shape = findNamed(options_.shapes, input.name)) bind(input, *shape);
    const Tensor* sample = findNamed(options_.samples, input.name);
    const auto* frozen = findNamed(options_.constants, input.name);
    if (frozen) sample = std::get_if<Tensor>(frozen);
    if (input.optional && !sample && !frozen && !findNamed(options_.shapes, input.name)) {
      throw Error("is optional, and whether it is there must be known at compile time",
                  str("if it always is, add --shape ", quote(input.name + "=AxB")));
    }
    if (!sample) return;
    // Scalars are often declared with rank 1 and stored with rank 0, or the other way round.
    const bool scalar = sample->elements() == 1 && input.dims;
    bind(input, scalar ? Shape(input.dims->size(), 1) : sample->shape(), !frozen);
  }

  void assumeLength(Declaration& input) {
    const int64_t* given = findNamed(options_.streamedAxes, input.name);
    const int64_t rank = input.dims ? std::ssize(*input.dims) : 0;
    if (!given || *given < -rank || *given >= rank) return;
    Dimension& dim = (*input.dims)[(*given + rank) % rank];
    if (dim.size >= 0 || namedSize(dim)) return;
    dim.size = options_.assumedLength;
    if (!dim.symbol.empty()) session_.symbols[dim.symbol] = dim.size;
  }

  void takeUsualSizes(Declaration& input) {
    if (!input.dims) return;
    for (Dimension& dim : *input.dims) {
      if (dim.size >= 0 || dim.usual < 0 || namedSize(dim)) continue;
      dim.size = dim.usual;
      session_.note(str("input ", quote(input.name), " has the unbound dimension ",
                        quote(dim.symbol), ", taken as ", dim.usual));
    }
  }

  void defaultBatch(Declaration& input) {
    if (!input.dims || !leadsWithBatch(*input.dims)) return;
    Dimension& batch = input.dims->front();
    if (namedSize(batch)) return;
    batch.size = 1;
    if (!batch.symbol.empty()) session_.symbols[batch.symbol] = 1;
    session_.note(str("input ", quote(input.name), " has an unbound batch dimension",
                      batch.symbol.empty() ? "" : " " + quote(batch.symbol), ", taken as 1"));
  }

  Type typeOf(Declaration& input) const {
    const std::string flag = str("add --shape ", printable(input.name), "=");
    if (!input.dims) throw Error("has no shape", flag + "AxBxC");
    Type type{*input.dtype, {}};
    Names unbound;
    for (Dimension& dim : *input.dims) {
      const std::optional<Extent> size = dim.size >= 0 ? Extent(dim.size) : namedSize(dim);
      if (!size) {
        unbound.push_back(dim.symbol.empty() ? str("at axis ", type.rank()) : quote(dim.symbol));
      } else if (size->isFixed()) {
        dim.size = *size;
      }
      type.shape.push_back(size.value_or(0));
    }
    if (!unbound.empty()) {
      throw Error(
          str("has the unbound dimension", unbound.size() > 1 ? "s " : " ", join(unbound, " and ")),
          flag + describeDims(*input.dims, "x"));
    }
    try {
      checkLimits(type);
    } catch (const Error& error) {
      fail("is too large: ", error.what());
    }
    return type;
  }

  Tensor freezeAtText(Declaration& input, StringRef text) {
    Tensor numbers;
    try {
      numbers = parseNumbers(text, *input.dtype);
    } catch (const Error& error) {
      fail("cannot be frozen: ", error.what());
    }
    if (!input.dims) bind(input, text.contains('[') ? numbers.shape() : Shape());
    if (input.dims->size() == 1 && input.dims->front().size < 0) bind(input, numbers.shape());
    const Type type = typeOf(input);
    if (numbers.elements() == type.elements()) return numbers.reshaped(type.shape);
    require(numbers.elements() == 1, "is ", type, ", but --const gives ",
            counted(numbers.elements(), "number"));
    return Tensor::filled(type, numbers.doubleAt(0));
  }

  Tensor freezeAtTensor(Declaration& input, const Tensor& given) const {
    const Type type = typeOf(input);
    if (given.dtype() == type.dtype) return given.reshaped(type.shape);
    if (isFloat(type.dtype)) return Tensor::fromDoubles(type, given.doubles());
    Tensor converted = Tensor::fromInts(type, given.ints());
    require(converted.doubles() == given.doubles(), "is ", type,
            ", which cannot hold the values of the ", given.type(), " that --const gives");
    return converted;
  }

  void define(Declaration& input) {
    Graph& graph = scope_.graph();
    const auto* frozen = findNamed(options_.constants, input.name);
    if (!frozen) return scope_.define(input.name, graph.addInput(typeOf(input), input.name));
    const auto* text = std::get_if<std::string>(frozen);
    Tensor data =
        text ? freezeAtText(input, *text) : freezeAtTensor(input, std::get<Tensor>(*frozen));
    scope_.define(input.name, graph.addConstant(std::move(data), input.name));
  }

  Scope& scope_;
  Session& session_;
  const ImportOptions& options_;
  std::vector<Declaration> inputs_;
  std::vector<std::pair<std::string, int64_t>> sequences_;
  llvm::StringSet<> failed_;
};

}  // namespace

void bindInputs(Scope& scope) { Binder(scope).run(); }

}  // namespace ingot::frontend
