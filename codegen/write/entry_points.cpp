#include "codegen/write/entry_points.h"

#include "codegen/text/names.h"
#include "codegen/write/context.h"
#include "codegen/write/ports.h"
#include "codegen/write/state.h"

namespace ingot {
namespace {

struct Parameter {
  std::string type, name;
  std::string outerName = name;  // In NAME_run.
};
using Parameters = std::vector<Parameter>;

// The tensors that are neither in the arena nor in the state.
Parameters tensorParametersOf(const Plan& plan, const State& state, ArrayRef<Port> ports) {
  llvm::DenseMap<const Value*, StringRef> names;
  for (const Port& port : ports) names[port.value] = port.name;
  Parameters parameters;
  for (const Value* value :
       llvm::concat<Value* const>(plan.graph->inputs(), plan.graph->outputs())) {
    const Buffer& buffer = plan.buffers[plan.bufferOf(value)];
    if (buffer.kind == Buffer::Kind::Arena ||
        (buffer.isInput && state.holdsInput(buffer.parameter)))
      continue;
    const std::string name = parameterName(buffer.kind, buffer.parameter);
    parameters.push_back({str(buffer.isInput ? "const " : "", cTypeOf(value->dtype()), "*"), name,
                          ports.empty() ? name : names.lookup(value).str()});
  }
  return parameters;
}

// A parameter that is not used has no name.
std::string listOf(ArrayRef<Parameter> parameters, const std::set<std::string>& used) {
  return join(llvm::map_range(parameters, [&](const Parameter& parameter) {
    return used.contains(parameter.name) ? str(parameter.type, " ", parameter.outerName)
                                         : parameter.type;
  }));
}

class FunctionWriter {
 public:
  FunctionWriter(Unit& unit, const Plan& plan)
      : unit_(unit), plan_(plan), contextType_(str("::", unit.symbol, "_context")) {
    const std::vector<Port> ports = portsOf(*plan.graph, unit.options);
    parameters_ = {{"void*", "arena"}, {contextType_ + "*", "context"}};
    llvm::append_range(parameters_, tensorParametersOf(plan, unit.state(), ports));
    for (const auto [index, parameter] : llvm::enumerate(parameters_)) {
      positions_[parameter.name] = index;
      locals_.reserve(parameter.outerName);
    }
    fault_ = locals_.claim("fault", "");
    position_ = locals_.claim("position", "");
  }

  RunSignature signature() {
    for (const Parameter& parameter : parameters_) used_.insert(parameter.name);
    return {str("int ", unit_.symbol, "_run(", listOf(parameters_, used_), ")"),
            join(llvm::map_range(parameters_, std::mem_fn(&Parameter::outerName)))};
  }

  void write(const Body& body) {
    std::string calls;
    int64_t slices = 0;
    for (const StageCode& stage : body.stages) {
      calls += stage.heading + callOf(stage, slices);
      slices += stage.slices;
    }
    const StageCode keeping = keepState();
    const std::string end =
        (keeping.statements.empty() ? "" : keeping.heading + callOf(keeping, 0)) + "return 0;\n";
    std::string run;
    if (unit_.options.plan.sliceCycles) {
      used_.insert("context");
      run = define("step", true, oneSlice(calls) + end);
      for (const Parameter& parameter : parameters_) used_.insert(parameter.name);
      run += define("run", runTakesContext(unit_), allSlices());
    } else if (unit_.hasVariants()) {
      run = block(str("static int runModel(", listOf(parameters_, used_), ")"), calls + end) + "\n";
    } else {
      run = define("run", runTakesContext(unit_), calls + end);
    }
    unit_.section().run = str("namespace ingot {\n", prototypes_, "}  // namespace ingot\n\n", run);
    unit_.section().stages =
        str("namespace ingot {\n\n", definitions_, "}  // namespace ingot\n\n");
  }

 private:
  std::string define(StringRef name, bool withContext, StringRef statements) const {
    Parameters parameters = parameters_;
    if (!withContext) parameters.erase(parameters.begin() + 1);
    return block(str("int ", unit_.symbol, "_", name, "(", listOf(parameters, used_), ")"),
                 statements) +
           "\n";
  }

  // Defines the variables that a stage takes from the context.
  std::string fromContext(const Needs& needs) const {
    const State& state = unit_.state();
    std::string code;
    if (needs.names.contains("blob")) {
      code =
          "[[maybe_unused]] const unsigned char* const blob = at<unsigned "
          "char>(context->weights);\n";
    }
    const auto read = [&](size_t input, StringRef address, bool isWritten = false) {
      const std::string name = parameterName(Buffer::Kind::Input, input);
      if (!needs.names.contains(name)) return;
      const DType dtype = plan_.graph->inputs()[input]->dtype();
      code += str(isWritten ? "" : "const ", cTypeOf(dtype), "* const ", name, " = ",
                  typedPointer(dtype, address), ";\n");
    };
    if (state.seed) read(*state.seed, "&context->seed");
    for (const StateSlot& slot : state.slots)
      read(slot.input, str("context->state, ", slot.offset), slot.grows || slot.isRing);
    return code;
  }

  // Also defines the stage's function.
  std::string callOf(const StageCode& stage, int64_t firstSlice) {
    const std::string start = fromContext(stage.needs);
    std::set<size_t> taken;
    if (!start.empty()) taken.insert(positions_.at("context"));
    for (const std::string& name : stage.needs.names) {
      if (const auto found = positions_.find(name); found != positions_.end())
        taken.insert(found->second);
    }
    std::vector<std::string> declared, arguments;
    for (const size_t index : taken) {
      const Parameter& parameter = parameters_[index];
      const bool forHooks = unit_.options.layerHooks && parameter.name == "arena";
      declared.push_back(
          str(forHooks ? "[[maybe_unused]] " : "", parameter.type, " ", parameter.name));
      arguments.push_back(parameter.outerName);
      used_.insert(parameter.name);
    }
    if (stage.slices > 1) {
      declared.emplace_back("int slice");
      arguments.push_back(firstSlice == 0 ? position_ : str(position_, " - ", firstSlice));
    }
    const bool canFail = stage.needs.canFail;
    const std::string signature =
        str("static ", canFail ? "int " : "void ", stage.name, "(", join(declared), ")");
    prototypes_ += signature + ";\n";
    definitions_ += stage.heading +
                    block(signature, start + stage.statements + (canFail ? "return 0;" : "")) +
                    "\n";

    std::string call = str("ingot::", stage.name, "(", join(arguments), ")");
    call = canFail ? str("if (const int ", fault_, " = ", call, ") return ", fault_, ";\n")
                   : call + ";\n";
    if (stage.slices == 0) return call;
    return block(stage.slices == 1 ? str("if (", position_, " == ", firstSlice, ")")
                                   : str("if (", position_, " >= ", firstSlice, " && ", position_,
                                         " < ", firstSlice + stage.slices, ")"),
                 call);
  }

  StageCode keepState() const {
    StageCode stage{
        "keepState",
        "// The next state takes the place of the last only when the run has succeeded.\n",
        "",
        {{"context"}}};
    stage.statements = commitState(unit_, plan_, stage.needs);
    // Knuth's congruential generator, which has the full period, so no seed is stuck.
    if (unit_.state().seed) {
      stage.statements +=
          "context->seed = context->seed * 6364136223846793005u + 1442695040888963407u;\n";
    }
    return stage;
  }

  // A fault returns early, and so leaves the position at the start.
  std::string oneSlice(StringRef calls) const {
    const std::string count = unit_.macro("STEP_COUNT");
    return str(
        "const int ", position_, " = context->position > 0 && context->position < ", count,
        " ? context->position : 0;\ncontext->position = 0;\n", calls,
        block(str("if (", position_, " + 1 < ", count, ")"),
              str("context->position = ", position_, " + 1;\nreturn ", unit_.macro("MORE"), ";")));
  }

  std::string allSlices() {
    const std::string own = locals_.claim("own", ""), status = locals_.claim("status", "");
    Parameters arguments = parameters_;
    arguments[1].outerName = "&" + own;
    return str(
        contextType_, " ", own, " = ", runTakesContext(unit_) ? "*context" : "{}", ";\n", own,
        ".position = 0;\n",
        block("for (;;)",
              str("const int ", status, " = ::", unit_.symbol, "_step(",
                  join(llvm::map_range(arguments, std::mem_fn(&Parameter::outerName))), ");\n",
                  unit_.state().seed ? str("context->seed = ", own, ".seed;\n") : "",
                  unit_.state().growth.empty() ? "" : str("context->dims = ", own, ".dims;\n"),
                  "if (", status, " != ", unit_.macro("MORE"), ") return ", status, ";")));
  }

  Unit& unit_;
  const Plan& plan_;
  std::string contextType_, fault_, position_, prototypes_, definitions_;
  Parameters parameters_;
  llvm::StringMap<size_t> positions_;
  NameTable locals_;
  std::set<std::string> used_;
};

}  // namespace

std::string parameterName(Buffer::Kind kind, size_t index) {
  return str(kind == Buffer::Kind::Input ? "in" : "out", index);
}

void writeFunctions(Unit& unit, const Plan& plan, const Body& body) {
  FunctionWriter(unit, plan).write(body);
}

RunSignature runSignatureOf(Unit& unit, const Plan& plan) {
  return FunctionWriter(unit, plan).signature();
}

std::string writeRegion(Unit& unit, const Plan& plan) {
  std::string statements;
  std::set<std::string> used;
  for (StageCode& stage : writeBody(unit, plan, /*isModel=*/false).stages) {
    statements += str(stage.heading, stage.statements, "\n");
    used.merge(stage.needs.names);
  }
  Parameters parameters{{"void*", "arena"}};
  if (!unit.options.plan.sizes.empty())
    parameters.insert(parameters.begin(), {unit.sizesType() + "&", "known"});
  if (unit.takesBlob()) parameters.insert(parameters.begin(), {"const unsigned char*", "blob"});
  llvm::append_range(parameters, tensorParametersOf(plan, {}, {}));
  return unit.declareFunction("region", "int", listOf(parameters, used), statements + "return 0;");
}

}  // namespace ingot
