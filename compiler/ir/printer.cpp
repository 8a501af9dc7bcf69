#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>

#include <cmath>

#include "compiler/ir/text.h"

namespace ingot {
namespace {

// Constants up to this size are always written out, as numbers.
constexpr int64_t kMaxListedElements = 64;

std::string stringLiteral(StringRef text) {
  std::string literal = "\"";
  llvm::raw_string_ostream out(literal);
  llvm::printEscapedString(text, out);
  return literal + "\"";
}

std::string elementText(const Tensor& tensor, int64_t index) {
  const DType dtype = tensor.dtype();
  if (dtype == DType::U64) return std::to_string(static_cast<uint64_t>(tensor.intAt(index)));
  if (!isFloat(dtype)) return std::to_string(tensor.intAt(index));
  const double value = tensor.doubleAt(index);
  if (dtype == DType::F64) return shortest(value);
  return shortest(static_cast<float>(value));
}

bool isInline(const Value* value) {
  return value->constant() && value->rank() == 0 && !value->constant()->isElided();
}

std::string attrText(const AttrValue& value) {
  if (const auto* integer = std::get_if<int64_t>(&value)) return std::to_string(*integer);
  if (const auto* list = std::get_if<Shape>(&value)) return bracketed(*list);
  if (const auto* real = std::get_if<double>(&value)) return shortest(*real);
  const auto& word = std::get<std::string>(value);
  return isIdentifier(word) ? word : stringLiteral(word);
}

class Printer {
 public:
  Printer(llvm::raw_ostream& out, Constants constants) : out_(out), mode_(constants) {}

  void print(const Graph& graph) {
    const Symbols symbols = symbolsOf(graph);
    out_ << "ingot_ir " << (symbols.empty() ? 1 : kIrVersion) << "\n\n";
    for (const Symbol* symbol : symbols) {
      out_ << kSymbolKinds[static_cast<int>(symbol->kind)] << " " << symbol->name << " = "
           << symbol->least << ".." << symbol->most << "\n";
    }
    out_ << (symbols.empty() ? "graph" : "\ngraph");
    printBody(graph, 0);
    out_ << "\n";
    if (!constants_.empty()) out_ << "\n";
    for (const Value* constant : constants_) printConstant(constant);
  }

 private:
  std::string define(const Value* value) { return names_[value] = str("%", nextNumber_++); }

  std::string constantName(const Value* value) {
    std::string base = value->name().empty() ? "constant" : value->name().substr(0, 60);
    for (char& c : base) c = llvm::isAlnum(c) || c == '.' ? c : '_';
    std::string name = base;
    while (!taken_.try_emplace(name, 0).second) name = str(base, ".", ++taken_[base]);
    return "@" + name;
  }

  std::string use(const Value* value) {
    if (isInline(value)) return str(value->dtype(), " ", elementText(*value->constant(), 0));
    const auto [entry, isNew] = names_.try_emplace(value, "%undefined");
    if (isNew && value->constant()) {
      entry->second = constantName(value);
      constants_.push_back(value);
    }
    return entry->second;
  }

  void printBody(const Graph& graph, unsigned indent) {
    out_ << "(";
    llvm::interleaveComma(graph.inputs(), out_, [&](const Value* input) {
      out_ << define(input);
      if (!input->name().empty()) out_ << " " << stringLiteral(input->name());
      out_ << " : " << input->type();
    });
    out_ << ") {\n";
    for (const Op& op : graph.ops()) printOp(op, indent + 2);
    out_.indent(indent + 2) << "return";
    for (const auto [index, output] : llvm::enumerate(graph.outputs())) {
      out_ << (index ? ", " : " ") << use(output);
      const std::string& name = graph.outputNames()[index];
      if (!name.empty()) out_ << " " << stringLiteral(name);
    }
    out_ << "\n";
    out_.indent(indent) << "}";
  }

  void printOp(const Op& op, unsigned indent) {
    out_.indent(indent);
    llvm::interleaveComma(op.results(), out_, [&](const Value* result) { out_ << define(result); });
    out_ << " = " << op.name() << "(";
    llvm::interleaveComma(op.operands(), out_, [&](const Value* value) { out_ << use(value); });
    out_ << ")";
    if (!op.attrs().empty()) {
      out_ << " {";
      llvm::interleaveComma(op.attrs(), out_, [&](const Attr& attr) {
        out_ << attr.name << " = " << attrText(attr.value);
      });
      out_ << "}";
    }
    out_ << " : ";
    llvm::interleaveComma(op.results(), out_, [&](const Value* result) { out_ << result->type(); });
    if (!op.origins.empty()) out_ << "  from " << join(llvm::map_range(op.origins, stringLiteral));
    for (const auto& region : op.regions()) {
      out_ << " region";
      printBody(*region, indent);
    }
    out_ << "\n";
  }

  void printConstant(const Value* value) {
    const Tensor& tensor = *value->constant();
    out_ << names_[value] << " : " << tensor.type() << " = ";
    if (tensor.elements() > 1 && tensor.splat()) {
      out_ << "splat " << elementText(tensor, 0);
    } else if (!tensor.isElided() && isListed(tensor)) {
      out_ << "[";
      for (int64_t i = 0; i < tensor.elements(); ++i) {
        out_ << (i ? ", " : "") << elementText(tensor, i);
      }
      out_ << "]";
    } else if (!tensor.isElided() && mode_ == Constants::Whole) {
      out_ << "hex \"" << llvm::toHex(StringRef(tensor.bytes().data(), tensor.bytes().size()))
           << "\"";
    } else {
      out_ << "elided";
    }
    if (tensor.encoding().element) out_ << "  // stored as " << *tensor.encoding().element;
    out_ << "\n";
  }

  static bool isListed(const Tensor& tensor) { return tensor.elements() <= kMaxListedElements; }

  llvm::raw_ostream& out_;
  Constants mode_;
  llvm::DenseMap<const Value*, std::string> names_;
  llvm::StringMap<int> taken_;
  std::vector<const Value*> constants_;
  int nextNumber_ = 0;
};

}  // namespace

void printGraph(llvm::raw_ostream& out, const Graph& graph, Constants constants) {
  Printer(out, constants).print(graph);
}

}  // namespace ingot
