// Stands in for libneuralnetworks.so. It stops the program at a breach of NNAPI's documented rules,
// and computes in doubles. NNAPI_CPU_ONLY takes its accelerator away, and NNAPI_REFUSE names a kind
// of operation that it does not support.
#include <android/NeuralNetworks.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#define RULE(...) \
  ((__VA_ARGS__) ? void() : (fprintf(stderr, "NNAPI rule: %s\n", #__VA_ARGS__), abort()))

namespace {

constexpr int kFloat = ANEURALNETWORKS_TENSOR_FLOAT32,
              kSigned = ANEURALNETWORKS_TENSOR_QUANT8_ASYMM_SIGNED,
              kPerChannel = ANEURALNETWORKS_TENSOR_QUANT8_SYMM_PER_CHANNEL;
constexpr size_t kLongestCopied = 128;
using Shape = std::vector<int>;

struct Operand {
  int type;
  Shape shape;
  float scale;
  int zero;
  std::vector<float> scales = {};
  uint32_t channelAxis = 0;
  std::vector<char> own = {};
  const void* borrowed = nullptr;

  size_t count() const {
    size_t count = 1;
    for (const int size : shape) count *= size;
    return count;
  }
  size_t bytes() const {
    return count() *
           (type == kSigned || type == kPerChannel || type == ANEURALNETWORKS_BOOL ? 1 : 4);
  }
  const void* data() const { return borrowed ? borrowed : own.data(); }
  bool hasValue() const { return borrowed || !own.empty(); }
  double at(size_t i) const {
    if (type == kFloat) return static_cast<const float*>(data())[i];
    if (bytes() == count()) return static_cast<const int8_t*>(data())[i] - zero;
    return static_cast<const int32_t*>(data())[i];
  }
  double realAt(size_t i) const { return at(i) * (type == kSigned ? scale : 1); }
  void put(size_t i, double real) {
    own.resize(bytes());
    const auto single = static_cast<float>(real);
    if (type == kFloat) memcpy(&own[4 * i], &single, 4);
    if (type != kFloat)
      own[i] = static_cast<char>(std::clamp(std::nearbyint(real / scale) + zero, -128.0, 127.0));
  }
};

struct Operation {
  int kind;
  std::vector<uint32_t> inputs;
  uint32_t output;
};

double activated(double x, int code) {
  RULE(code >= ANEURALNETWORKS_FUSED_NONE && code <= ANEURALNETWORKS_FUSED_RELU6);
  const double low[] = {-INFINITY, 0, -1, 0}, high[] = {INFINITY, INFINITY, 1, 6};
  return std::clamp(x, low[code], high[code]);
}

class Step {
 public:
  Step(std::vector<Operand>& operands, const Operation& operation)
      : operands_(operands),
        operation_(operation),
        x_(input(0)),
        y_(operands.at(operation.output)) {
    RULE(!y_.hasValue() && y_.type == x_.type && (x_.type == kFloat || x_.type == kSigned));
  }

  void combine() {
    const bool adds = operation_.kind == ANEURALNETWORKS_ADD;
    const Operand& other = input(1);
    RULE(operation_.inputs.size() == (adds ? 3 : 2) && other.type == x_.type);
    RULE(y_.shape == x_.shape && (other.shape == x_.shape || other.shape == Shape{1}));
    for (size_t i = 0; i < y_.count(); ++i) {
      const double a = x_.realAt(i), b = other.realAt(i % other.count());
      y_.put(i, adds                                         ? activated(a + b, number(2))
                : operation_.kind == ANEURALNETWORKS_MAXIMUM ? std::max(a, b)
                                                             : std::min(a, b));
    }
  }

  void convolve() {
    const bool depthwise = operation_.kind == ANEURALNETWORKS_DEPTHWISE_CONV_2D,
               grouped = operation_.kind == ANEURALNETWORKS_GROUPED_CONV_2D;
    RULE(depthwise || grouped || operation_.kind == ANEURALNETWORKS_CONV_2D);
    RULE(operation_.inputs.size() == (grouped ? 12 : depthwise ? 14 : 13));
    const Operand &filter = input(1), &bias = input(2);
    const size_t fused = depthwise || grouped ? 10 : 9;
    RULE(x_.shape.size() == 4 && y_.shape.size() == 4 && filter.shape.size() == 4);
    RULE(input(fused + 1).type == ANEURALNETWORKS_BOOL && input(fused + 1).at(0) == 0);
    const int in = x_.shape[3], out = y_.shape[3],
              groups = depthwise ? in
                       : grouped ? number(9)
                                 : 1;
    const int height = filter.shape[1], width = filter.shape[2], depth = in / groups;
    RULE(in % groups == 0 && out % groups == 0 && bias.shape == Shape{out});
    RULE(filter.shape ==
         (depthwise ? Shape{1, height, width, in * number(9)} : Shape{out, height, width, depth}));
    RULE(!depthwise || out == in * number(9));
    if (x_.type == kFloat) {
      RULE(filter.type == kFloat && bias.type == kFloat);
    } else {
      RULE(filter.type == kPerChannel && filter.channelAxis == (depthwise ? 3 : 0) &&
           !filter.scales.empty());
      RULE(bias.type == ANEURALNETWORKS_TENSOR_INT32 && bias.scale == 0 && bias.zero == 0);
    }
    const int left = number(3), top = number(5), strideX = number(7), strideY = number(8),
              code = number(fused);
    const int dilationX = grouped ? 1 : number(fused + 2),
              dilationY = grouped ? 1 : number(fused + 3);
    RULE(std::min({left, top, number(4), number(6)}) >= 0 &&
         std::min({strideX, strideY, dilationX, dilationY}) >= 1);
    RULE(y_.shape ==
         Shape{x_.shape[0],
               (x_.shape[1] + top + number(6) - (height - 1) * dilationY - 1) / strideY + 1,
               (x_.shape[2] + left + number(4) - (width - 1) * dilationX - 1) / strideX + 1, out});
    for (int i = 0; i < static_cast<int>(y_.count()); ++i) {
      const int c = i % out, pixel = i / out, row = pixel / y_.shape[2];
      double sum = bias.at(c);
      for (int tap = 0; tap < height * width; ++tap) {
        const int y = row % y_.shape[1] * strideY - top + tap / width * dilationY;
        const int x = pixel % y_.shape[2] * strideX - left + tap % width * dilationX;
        if (y < 0 || y >= x_.shape[1] || x < 0 || x >= x_.shape[2]) continue;
        const int first = ((row / y_.shape[1] * x_.shape[1] + y) * x_.shape[2] + x) * in +
                          c / (out / groups) * depth;
        for (int k = 0; k < depth; ++k)
          sum += x_.at(first + k) *
                 filter.at(depthwise ? tap * out + c : (c * height * width + tap) * depth + k);
      }
      y_.put(i, activated(x_.type == kFloat ? sum : sum * x_.scale * filter.scales[c], code));
    }
  }

 private:
  const Operand& input(size_t index) const {
    const Operand& operand = operands_.at(operation_.inputs.at(index));
    RULE(operand.hasValue());
    return operand;
  }
  int number(size_t index) const {
    RULE(input(index).type == ANEURALNETWORKS_INT32);
    return static_cast<int>(input(index).at(0));
  }

  std::vector<Operand>& operands_;
  const Operation& operation_;
  const Operand& x_;
  Operand& y_;
};

}  // namespace

struct ANeuralNetworksDevice {
  int32_t type;
};
struct ANeuralNetworksModel {
  std::vector<Operand> operands;
  std::vector<Operation> operations;
  std::vector<uint32_t> inputs, outputs;
  bool isFinished = false;
};
struct ANeuralNetworksCompilation {
  const ANeuralNetworksModel* model;
  bool isFinished = false;
};
struct ANeuralNetworksExecution {
  ANeuralNetworksModel model;
  std::vector<void*> outputs;
};
using Model = ANeuralNetworksModel;
using Device = ANeuralNetworksDevice;
using Compilation = ANeuralNetworksCompilation;
using Execution = ANeuralNetworksExecution;

extern "C" {

int ANeuralNetworks_getDeviceCount(uint32_t* count) {
  *count = getenv("NNAPI_CPU_ONLY") ? 1 : 2;
  return 0;
}

int ANeuralNetworks_getDevice(uint32_t index, Device** device) {
  static Device devices[] = {{ANEURALNETWORKS_DEVICE_CPU}, {ANEURALNETWORKS_DEVICE_ACCELERATOR}};
  RULE(index < 2);
  *device = &devices[index];
  return 0;
}

int ANeuralNetworksDevice_getType(const Device* device, int32_t* type) {
  *type = device->type;
  return 0;
}

int ANeuralNetworksModel_create(Model** model) {
  *model = new Model;
  return 0;
}

int ANeuralNetworksModel_addOperand(Model* model, const ANeuralNetworksOperandType* type) {
  const bool isScalar = type->type == ANEURALNETWORKS_INT32 || type->type == ANEURALNETWORKS_BOOL;
  RULE(!model->isFinished && isScalar == (type->dimensionCount == 0) &&
       isScalar == !type->dimensions);
  RULE(type->type == kSigned ? type->scale > 0 && type->zeroPoint >= -128 && type->zeroPoint <= 127
                             : type->scale == 0 && type->zeroPoint == 0);
  model->operands.push_back({type->type,
                             Shape(type->dimensions, type->dimensions + type->dimensionCount),
                             type->scale, type->zeroPoint});
  return 0;
}

int ANeuralNetworksModel_setOperandValue(Model* model, int32_t index, const void* data,
                                         size_t bytes) {
  Operand& operand = model->operands.at(index);
  RULE(!model->isFinished && data && bytes == operand.bytes());
  if (bytes > kLongestCopied) operand.borrowed = data;
  if (bytes <= kLongestCopied)
    operand.own.assign(static_cast<const char*>(data), static_cast<const char*>(data) + bytes);
  return 0;
}

int ANeuralNetworksModel_setOperandSymmPerChannelQuantParams(
    Model* model, int32_t index, const ANeuralNetworksSymmPerChannelQuantParams* each) {
  Operand& operand = model->operands.at(index);
  RULE(operand.type == kPerChannel &&
       static_cast<int>(each->scaleCount) == operand.shape.at(each->channelDim));
  operand.scales.assign(each->scales, each->scales + each->scaleCount);
  operand.channelAxis = each->channelDim;
  for (const float scale : operand.scales) RULE(scale > 0);
  return 0;
}

int ANeuralNetworksModel_addOperation(Model* model, int32_t kind, uint32_t count,
                                      const uint32_t* inputs, uint32_t outputCount,
                                      const uint32_t* outputs) {
  RULE(!model->isFinished && outputCount == 1);
  model->operations.push_back({kind, {inputs, inputs + count}, *outputs});
  return 0;
}

int ANeuralNetworksModel_identifyInputsAndOutputs(Model* model, uint32_t inputCount,
                                                  const uint32_t* inputs, uint32_t outputCount,
                                                  const uint32_t* outputs) {
  model->inputs.assign(inputs, inputs + inputCount);
  model->outputs.assign(outputs, outputs + outputCount);
  std::vector<bool> isNamed(model->operands.size());
  for (const auto* list : {&model->inputs, &model->outputs}) {
    for (const uint32_t index : *list) {
      RULE(!model->operands.at(index).hasValue() && !isNamed[index]);
      isNamed[index] = true;
    }
  }
  return 0;
}

int ANeuralNetworksModel_finish(Model* model) {
  RULE(!model->isFinished && !model->inputs.empty() && !model->outputs.empty());
  model->isFinished = true;
  return 0;
}

int ANeuralNetworksModel_getSupportedOperationsForDevices(const Model* model,
                                                          const Device* const* devices,
                                                          uint32_t count, bool* supported) {
  RULE(model->isFinished && count == 1 && devices[0]->type == ANEURALNETWORKS_DEVICE_ACCELERATOR);
  const char* refused = getenv("NNAPI_REFUSE");
  for (const Operation& operation : model->operations)
    *supported++ = !refused || operation.kind != atoi(refused);
  return 0;
}

void ANeuralNetworksModel_free(Model* model) { delete model; }

int ANeuralNetworksCompilation_createForDevices(Model* model, const Device* const*, uint32_t count,
                                                Compilation** compilation) {
  RULE(model->isFinished && count > 0);
  *compilation = new Compilation{model};
  return 0;
}

int ANeuralNetworksCompilation_finish(Compilation* compilation) {
  RULE(!compilation->isFinished);
  compilation->isFinished = true;
  return 0;
}

void ANeuralNetworksCompilation_free(Compilation* compilation) { delete compilation; }

int ANeuralNetworksExecution_create(Compilation* compilation, Execution** execution) {
  RULE(compilation->isFinished);
  *execution =
      new Execution{*compilation->model, std::vector<void*>(compilation->model->outputs.size())};
  return 0;
}

int ANeuralNetworksExecution_setInput(Execution* execution, int32_t index,
                                      const ANeuralNetworksOperandType* type, const void* data,
                                      size_t bytes) {
  Operand& operand = execution->model.operands[execution->model.inputs.at(index)];
  RULE(!type && data && bytes == operand.bytes());
  operand.borrowed = data;
  return 0;
}

int ANeuralNetworksExecution_setOutput(Execution* execution, int32_t index,
                                       const ANeuralNetworksOperandType* type, void* data,
                                       size_t bytes) {
  RULE(!type && data &&
       bytes == execution->model.operands[execution->model.outputs.at(index)].bytes());
  execution->outputs[index] = data;
  return 0;
}

int ANeuralNetworksExecution_compute(Execution* execution) {
  Model& model = execution->model;
  for (const Operation& operation : model.operations) {
    Step step(model.operands, operation);
    const bool isPair = operation.kind == ANEURALNETWORKS_ADD ||
                        operation.kind == ANEURALNETWORKS_MAXIMUM ||
                        operation.kind == ANEURALNETWORKS_MINIMUM;
    isPair ? step.combine() : step.convolve();
  }
  for (size_t i = 0; i < model.outputs.size(); ++i) {
    const Operand& output = model.operands[model.outputs[i]];
    RULE(execution->outputs[i] && output.hasValue());
    memcpy(execution->outputs[i], output.data(), output.bytes());
  }
  return 0;
}

void ANeuralNetworksExecution_free(Execution* execution) { delete execution; }
}
