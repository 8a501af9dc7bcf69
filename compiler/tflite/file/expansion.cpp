#include "compiler/tflite/file/expansion.h"

#include "compiler/tflite/file/lists.h"
#include "compiler/tflite/file/options.h"
#include "compiler/tflite/file/tensors.h"

namespace ingot::tflite {

using namespace frontend;

namespace {

template <class T>
T optionOf(const SourceNode& node, StringRef name) {
  return frontend::attrOf<T>(node, name).value_or(T());
}

bool isStateful(StringRef op) {
  return op == "SVDF" || op.ends_with("LSTM") || op.ends_with("RNN");
}

bool isCustom(const schema::OperatorCode& code) {
  return std::max<int>(static_cast<int>(code.builtin_code()), code.deprecated_builtin_code()) ==
         static_cast<int>(schema::BuiltinOperator::CUSTOM);
}

std::vector<Declaration> declared(const Names& names) {
  std::vector<Declaration> all;
  for (const std::string& name : names) all.push_back({name});
  return all;
}

}  // namespace

std::string Expansion::newName(const std::string& wanted) {
  std::string name = wanted;
  while (!taken_.try_emplace(name, 1).second) name = str(wanted, "_", ++taken_[wanted]);
  return name;
}

const StatedTensor& Expansion::statementOf(int64_t subgraph, int64_t tensor) {
  const std::pair key(subgraph, tensor);
  if (!statements_.contains(key)) {
    const schema::Tensor& source = entryOf(
        entryOf(file_.model().subgraphs(), subgraph, "subgraph").tensors(), tensor, "tensor");
    statements_.emplace(key, tflite::statementOf(source, isConstant(file_, source)));
  }
  return statements_.at(key);
}

void Expansion::expandMain(int64_t subgraph, const Names& inputs, const Names& outputs) {
  Versions versions([](Variable& variable) { return variable.input; });
  Call call = callOf(subgraph, {model_.graph, versions}, inputs);
  const std::vector<int64_t> results = listOf<int64_t>(call.source.outputs());
  for (const auto [index, name] : llvm::zip(results, outputs)) call.wanted.emplace(index, name);
  for (const auto& ports : {listOf<int64_t>(call.source.inputs()), results}) {
    for (const int64_t index : ports) {
      statementOf(subgraph, index);
      statements_.at({subgraph, index}).isPort = true;
    }
  }
  const Names given = run(call);
  for (const auto [index, from, to] : llvm::zip(results, given, outputs)) {
    if (from != to) copied(from, to, statementOf(subgraph, index));
  }
  for (Variable& variable : variables_) {
    Declaration input{
        .name = variable.input, .dtype = variable.stated.dtype, .dims = std::vector<Dimension>()};
    for (const int64_t size : variable.stated.shape) input.dims->push_back({size, ""});
    model_.graph.inputs.push_back(input);
    model_.states.push_back(
        {variable.input,
         copied(versions.read(variable), newName(variable.input + " next"), variable.stated),
         variable.initial.empty() ? zeroOf(variable) : variable.initial});
  }
}

std::string Expansion::copied(const std::string& from, const std::string& to,
                              const StatedTensor& stated) {
  model_.graph.nodes.push_back(
      {.op = "CAST",
       .inputs = {from},
       .outputs = {to},
       .stated = std::make_shared<StatedTensors>(StatedTensors{{stated}, {stated}, {}})});
  return to;
}

Expansion::Call Expansion::callOf(int64_t subgraph, Place place, const Names& arguments) const {
  if (place.depth > kMaxNesting)
    throw LimitError(
        str("subgraphs nest deeper than the limit of ", kMaxNesting, ", or call themselves"));
  Call call{subgraph, entryOf(file_.model().subgraphs(), subgraph, "subgraph"), place};
  const std::vector<int64_t> inputs = listOf<int64_t>(call.source.inputs());
  require(inputs.size() == arguments.size(), "subgraph ", subgraph, " has ",
          counted(std::ssize(inputs), "input"), ", not ", arguments.size());
  for (const auto [index, name] : llvm::zip(inputs, arguments)) call.names.emplace(index, name);
  return call;
}

Names Expansion::run(Call& call) {
  for (int64_t i = 0; i < sizeOf(call.source.operators()); ++i) {
    if (++nodes_ > kMaxNodes)
      throw LimitError(str("the model has more than the limit of ", withCommas(kMaxNodes),
                           " nodes, counting those of each call"));
    spendWork(kStepsPerOp);
    try {
      expandOperator(call, *call.source.operators()->Get(i));
    } catch (const LimitError&) {
      throw;
    } catch (const Error& error) {
      fail("operator ", i, " of subgraph ", call.index, ": ", error.what());
    }
  }
  Names outputs;
  for (const int64_t index : listOf<int64_t>(call.source.outputs())) {
    require(index >= 0, "subgraph ", call.index, " leaves out an output");
    outputs.push_back(read(call, index));
  }
  return outputs;
}

Names Expansion::inlined(int64_t subgraph, Place place, const Names& arguments) {
  ++place.depth;
  Call call = callOf(subgraph, place, arguments);
  return run(call);
}

std::string Expansion::read(Call& call, int64_t tensor) {
  if (tensor == -1) return "";
  if (Variable* variable = variableOf(call, tensor)) return call.place.versions.read(*variable);
  if (!call.names.contains(tensor)) return constantOf(call.index, tensor);
  spendWork(call.names.at(tensor).size());
  return call.names.at(tensor);
}

std::string Expansion::define(Call& call, int64_t tensor) {
  const std::string own = textOf(entryOf(call.source.tensors(), tensor, "tensor").name());
  require(!call.names.contains(tensor), "it writes tensor ", tensor, ", which has a value already");
  const auto wanted = call.wanted.extract(tensor);
  return call.names[tensor] =
             wanted ? wanted.mapped() : newName(own.empty() ? str("tensor_", tensor) : own);
}

std::string Expansion::constantOf(int64_t subgraph, int64_t tensor) {
  const auto [entry, isNew] = constants_.try_emplace({subgraph, tensor});
  spendWork(entry->second.size());
  if (!isNew) return entry->second;
  const StatedTensor& stated = statementOf(subgraph, tensor);
  const schema::Tensor& source = *file_.model().subgraphs()->Get(subgraph)->tensors()->Get(tensor);
  const std::string own = textOf(source.name());
  const std::string& name = entry->second = newName(own.empty() ? str("tensor_", tensor) : own);
  try {
    require(stated.unsupported.empty(), "it holds ", stated.unsupported,
            ", which ingot does not support");
    require(isConstant(file_, source) || llvm::is_contained(stated.shape, 0),
            "it has no data, and no operator writes it first");
    model_.graph.initializers.push_back({name, dataOf(file_, source, stated)});
  } catch (const LimitError& error) {
    throw LimitError(str("tensor ", quote(name), ": ", error.what()));
  } catch (const Error& error) {
    model_.graph.initializers.push_back(
        {name, Problem{str("tensor ", quote(name), ": ", error.what())}});
  }
  return name;
}

// All but its outputs.
SourceNode Expansion::nodeOf(Call& call, const schema::Operator& op, std::string name) {
  SourceNode node{.op = std::move(name), .attrs = optionsOf(file_, op)};
  for (const int64_t index : listOf<int64_t>(op.inputs())) node.inputs.push_back(read(call, index));
  const auto statements = [&](const flatbuffers::Vector<int32_t>* indices) {
    std::vector<StatedTensor> all;
    spendWork(16.0 * sizeOf(indices));
    for (const int64_t index : listOf<int64_t>(indices))
      all.push_back(index == -1 ? StatedTensor() : statementOf(call.index, index));
    return all;
  };
  node.stated = std::make_shared<StatedTensors>(StatedTensors{
      statements(op.inputs()), statements(op.outputs()), statements(op.intermediates())});
  return node;
}

void Expansion::expandOperator(Call& call, const schema::Operator& op) {
  const schema::OperatorCode& code =
      entryOf(file_.model().operator_codes(), op.opcode_index(), "operator code");
  SourceNode node = nodeOf(call, op, nameOf(code));
  if (isCustom(code)) {
    // In capitals it could be taken for a builtin.
    const ArrayRef builtins(schema::EnumNamesBuiltinOperator(),
                            std::size(schema::EnumValuesBuiltinOperator()));
    if (llvm::is_contained(builtins, node.op)) node.domain = "custom";
    return addNode(call, op, std::move(node));
  }
  if (node.op == "IF") return expandIf(call, op, std::move(node));
  if (node.op == "WHILE") return expandWhile(call, op, std::move(node));
  if (node.op == "CALL_ONCE")
    return expandInitializer(call, optionOf<int64_t>(node, "init_subgraph_index"));
  if (node.op == "READ_VARIABLE" || node.op == "ASSIGN_VARIABLE")
    return expandAccess(call, op, std::move(node));
  const std::vector<int64_t> outputs = listOf<int64_t>(op.outputs());
  Variable* written = outputs.size() == 1 ? variableOf(call, outputs[0]) : nullptr;
  if (written && node.op == "DEQUANTIZE") {
    // A float16 model stores the first value so, and LiteRT widens a constant only once.
    node.outputs = {written->initial = newName(written->input + " first")};
    model_.graph.nodes.push_back(std::move(node));
  } else if (node.op == "VAR_HANDLE") {
    require(outputs.size() == 1, "VAR_HANDLE gives one handle");
    const auto name = optionOf<std::string>(node, "shared_name");
    // No tensor's name holds a zero byte before anything else.
    const std::string key = str('\0', optionOf<std::string>(node, "container"), '\0', name);
    handles_[call.names[outputs[0]] = key] = name;
  } else if (node.op == "STABLEHLO_COMPOSITE") {
    const Names results =
        inlined(optionOf<int64_t>(node, "decomposition_subgraph_index"), call.place, node.inputs);
    require(results.size() == outputs.size(), "its subgraph has ",
            counted(std::ssize(results), "output"));
    for (const auto [index, name] : llvm::zip(outputs, results)) call.names[index] = name;
  } else {
    for (const char* option : {"body_subgraph_index", "update_computation_subgraph_index"}) {
      if (const auto body = optionOf<int64_t>(node, option))
        node.attrs.push_back({"combiner", combinerIn(body)});
    }
    addNode(call, op, std::move(node));
  }
}

// The next values of the variables among its inputs follow its outputs.
void Expansion::addNode(Call& call, const schema::Operator& op, SourceNode node) {
  auto stated = std::make_shared<StatedTensors>(*node.stated);
  for (const auto [index, type] : llvm::zip(listOf<int64_t>(op.outputs()), node.stated->outputs)) {
    require(!variableOf(call, index), "its output is a variable");
    node.outputs.push_back(define(call, index));
    // For --extern-op.
    if (!isCustom(*file_.model().operator_codes()->Get(op.opcode_index())) ||
        !type.unsupported.empty())
      continue;
    call.place.graph.intermediates.push_back(
        {.name = node.outputs.back(), .dtype = type.dtype, .dims = std::vector<Dimension>()});
    for (const int64_t size : type.shape)
      call.place.graph.intermediates.back().dims->push_back({size, ""});
  }
  for (const int64_t index : listOf<int64_t>(op.inputs())) {
    Variable* variable = index == -1 ? nullptr : variableOf(call, index);
    if (!variable) continue;
    require(isStateful(node.op), "it takes the variable ", quote(variable->input),
            ", which only a recurrent builtin may");
    node.outputs.push_back(newName(variable->input));
    stated->outputs.push_back(variable->stated);
    call.place.versions.assign(*variable, node.outputs.back());
  }
  node.stated = std::move(stated);
  call.place.graph.nodes.push_back(std::move(node));
}

void Expansion::expandAccess(Call& call, const schema::Operator& op, SourceNode node) {
  const bool reads = node.op == "READ_VARIABLE";
  require(node.inputs.size() == (reads ? 1 : 2) && sizeOf(op.outputs()) == (reads ? 1 : 0) &&
              handles_.contains(node.inputs[0]),
          node.op, " needs a handle that is known at compile time, and a value");
  const StatedTensor stated = reads ? node.stated->outputs[0] : node.stated->inputs[1];
  Variable& variable = variableAt(node.inputs[0], handles_.at(node.inputs[0]), stated);
  node.inputs = {reads ? call.place.versions.read(variable) : node.inputs[1]};
  node.outputs = {reads ? define(call, op.outputs()->Get(0)) : newName(variable.input)};
  if (!reads) call.place.versions.assign(variable, node.outputs[0]);
  node.stated = std::make_shared<StatedTensors>(StatedTensors{{stated}, {stated}, {}});
  call.place.graph.nodes.push_back(std::move(node));
}

void Expansion::expandInitializer(const Call& call, int64_t subgraph) {
  Versions initial([&](Variable& variable) {
    return variable.initial.empty() ? zeroOf(variable) : variable.initial;
  });
  inlined(subgraph, {model_.graph, initial, call.place.depth}, {});
  for (Variable* variable : initial.assigned()) variable->initial = initial.read(*variable);
}

void Expansion::expandIf(Call& call, const schema::Operator& op, SourceNode node) {
  require(!node.inputs.empty(), "IF has no condition");
  const Names arguments(node.inputs.begin() + 1, node.inputs.end());
  const std::vector<int64_t> outputs = listOf<int64_t>(op.outputs());
  std::shared_ptr<SourceGraph> branches[2];
  std::deque<Versions> versions;
  llvm::SetVector<Variable*> assigned;
  for (auto [branch, option] :
       llvm::zip(branches, std::array{"then_subgraph_index", "else_subgraph_index"})) {
    branch = std::make_shared<SourceGraph>();
    versions.emplace_back([&](Variable& variable) { return call.place.versions.read(variable); });
    branch->outputs = declared(inlined(optionOf<int64_t>(node, option),
                                       {*branch, versions.back(), call.place.depth}, arguments));
    require(branch->outputs.size() == outputs.size(), "a branch has ",
            counted(std::ssize(branch->outputs), "output"));
    assigned.insert(versions.back().assigned().begin(), versions.back().assigned().end());
  }
  for (const int64_t index : outputs) node.outputs.push_back(define(call, index));
  for (Variable* variable : assigned) {
    for (auto [branch, own] : llvm::zip(branches, versions))
      branch->outputs.push_back({own.read(*variable)});
    node.outputs.push_back(newName(variable->input));
    call.place.versions.assign(*variable, node.outputs.back());
  }
  node.inputs.resize(1);
  node.attrs = {{"then_branch", branches[0]}, {"else_branch", branches[1]}};
  call.place.graph.nodes.push_back(std::move(node));
}

// The condition runs before the loop, and at the end of its body. What the body only hands on, such
// as weights, it takes from outside.
void Expansion::expandWhile(Call& call, const schema::Operator& op, SourceNode node) {
  const auto condition = [&, index = optionOf<int64_t>(node, "cond_subgraph_index")](
                             Place place, const Names& values) {
    const Names results = inlined(index, place, values);
    require(results.size() == 1, "its condition has ", counted(std::ssize(results), "output"));
    return results[0];
  };
  const auto bodyIndex = optionOf<int64_t>(node, "body_subgraph_index");
  const schema::SubGraph& source = entryOf(file_.model().subgraphs(), bodyIndex, "subgraph");
  const std::vector<int64_t> taken = listOf<int64_t>(source.inputs()),
                             given = listOf<int64_t>(source.outputs()),
                             outputs = listOf<int64_t>(op.outputs());
  const Names start = std::exchange(node.inputs, {});
  require(taken.size() == start.size() && given.size() == start.size() &&
              outputs.size() == start.size(),
          "its body does not fit its ", counted(std::ssize(start), "input"));
  node.inputs = {"", condition(call.place, start)};

  const auto body = std::make_shared<SourceGraph>();
  body->inputs = declared({newName("iteration"), newName("condition")});
  const auto carry = [&](const std::string& first) {
    node.inputs.push_back(first);
    return body->inputs.emplace_back(newName(first)).name;
  };
  Names arguments;
  for (const auto [first, in, out] : llvm::zip(start, taken, given))
    arguments.push_back(in == out || handles_.contains(first) ? first : carry(first));
  llvm::SetVector<Variable*> carried;
  Versions versions([&](Variable& variable) {
    carried.insert(&variable);
    return carry(call.place.versions.read(variable));
  });
  const Place inside{*body, versions, call.place.depth};
  const Names results = inlined(bodyIndex, inside, arguments);
  body->outputs = {{condition(inside, results)}};
  for (const auto [first, argument, result, index] :
       llvm::zip(start, arguments, results, outputs)) {
    if (argument == first) {
      require(result == first, "its body exchanges the handle of a variable");
      call.names[index] = first;
      continue;
    }
    body->outputs.push_back({result});
    node.outputs.push_back(define(call, index));
  }
  for (Variable* variable : versions.assigned()) {
    if (carried.insert(variable)) carry(call.place.versions.read(*variable));
  }
  for (Variable* variable : carried) {
    body->outputs.push_back({versions.read(*variable)});
    node.outputs.push_back(newName(variable->input));
    call.place.versions.assign(*variable, node.outputs.back());
  }
  joinListUpdates(*body);
  node.attrs = {{"body", body}};
  call.place.graph.nodes.push_back(std::move(node));
}

// The one operator that a subgraph applies to its two inputs, or SECOND if it gives that input.
std::string Expansion::combinerIn(int64_t subgraph) const {
  const schema::SubGraph& source = entryOf(file_.model().subgraphs(), subgraph, "subgraph");
  const std::vector<int64_t> inputs = listOf<int64_t>(source.inputs()),
                             outputs = listOf<int64_t>(source.outputs());
  if (inputs.size() != 2 || outputs.size() != 1 || sizeOf(source.operators()) > 1) return "";
  if (outputs[0] == inputs[1]) return "SECOND";
  const schema::Operator& op = entryOf(source.operators(), 0, "operator");
  if (!std::ranges::is_permutation(listOf<int64_t>(op.inputs()), inputs) ||
      listOf<int64_t>(op.outputs()) != outputs)
    return "";
  return nameOf(entryOf(file_.model().operator_codes(), op.opcode_index(), "operator code"));
}

Variable& Expansion::variableAt(const std::string& key, StringRef name,
                                const StatedTensor& stated) {
  Variable*& variable = variableByKey_[key];
  if (!variable) {
    require(stated.unsupported.empty(), "a variable holds ", stated.unsupported,
            ", which ingot does not support");
    checkLimits({stated.dtype, stated.shape});
    variable = &variables_.emplace_back(newName(name.empty() ? "state" : name.str()), stated);
    variable->stated.isPort = false;
  }
  return *variable;
}

Variable* Expansion::variableOf(const Call& call, int64_t tensor) {
  const schema::Tensor& source = entryOf(call.source.tensors(), tensor, "tensor");
  if (!source.is_variable() || call.names.contains(tensor)) return nullptr;
  return &variableAt(str(call.index, ":", tensor), textOf(source.name()),
                     statementOf(call.index, tensor));
}

std::string Expansion::zeroOf(const Variable& variable) {
  const StatedTensor& stated = variable.stated;
  const Type type{stated.dtype, stated.shape};
  spendWork(type.elements());
  const int64_t zero = stated.scaling && stated.dtype == DType::I8 ? stated.scaling->zeros[0] : 0;
  const std::string name = newName(variable.input + " zero");
  model_.graph.initializers.push_back({name, Tensor::filled(type, static_cast<double>(zero))});
  return name;
}

}  // namespace ingot::tflite
