#include "tools/lib/inspect/report.h"

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/Support/JSON.h>

#include <cmath>
#include <set>

#include "compiler/ops/random.h"
#include "tools/lib/inspect/page_text.h"

namespace ingot {
namespace {

namespace json = llvm::json;

constexpr int kReportVersion = 1;

// Names in a model may be any bytes.

class ReportWriter {
 public:
  ReportWriter(json::OStream& out, const GeneratedCode& code) : out_(out), code_(code) {
    for (const auto [index, layer] : llvm::enumerate(code.layers)) {
      layersOf_[layer.op].push_back(index);
    }
  }

  void writeFields(const CodegenOptions& options) {
    out_.attribute("version", kReportVersion);
    out_.attribute("name", json::fixUTF8(options.name));
    out_.attribute("target", json::fixUTF8(options.target.name));
    list("compiler_flags", options.target.compilerFlags);
    out_.attribute("arena_bytes", code_.arenaBytes);
    out_.attribute("live_bytes", code_.liveBytes);
    if (code_.stackBound) out_.attribute("stack_bound_bytes", *code_.stackBound);
    out_.attribute("state_bytes", code_.state.bytes);
    out_.attribute("weight_bytes", code_.weightBytes);
    out_.attribute("macs", code_.macs.most());
    if (!code_.streamed.inputs.empty()) out_.attribute("stream_warm_up", code_.streamed.warmUp);
    const auto isInput = [](const PortSummary& port) { return port.isInput; };
    objects("inputs", llvm::make_filter_range(code_.ports, isInput));
    objects("outputs", llvm::make_filter_range(code_.ports, std::not_fn(isInput)));
    objects("dimensions", code_.dimensions);
    objects("layers", code_.layers);
    objects("arena", code_.blocks);
    objects("memories", code_.memories);
    if (options.plan.sliceCycles) out_.attribute("longest_slice_cycles", code_.longestSlice);
  }

 private:
  template <class Range>
  void list(StringRef key, const Range& items) {
    out_.attributeArray(key, [&] {
      for (const auto& item : items) out_.value(item);
    });
  }

  template <class Range>
  void objects(StringRef key, const Range& items) {
    out_.attributeArray(key, [&] {
      for (const auto& item : items) out_.object([&] { write(item); });
    });
  }

  void write(const Type& type) {
    out_.attribute("type", nameOf(type.dtype));
    list("shape", type.shape.most());
    if (!type.isFixed()) list("sizes", llvm::map_range(type.shape, std::mem_fn(&Extent::text)));
  }

  void write(const OpenDimension& dimension) {
    out_.attribute("name", dimension.member);
    out_.attribute("symbol", dimension.symbol->name);
    out_.attribute("grows", code_.state.growth.contains(dimension.symbol));
    out_.attribute("min", dimension.symbol->least);
    out_.attribute("max", dimension.symbol->most);
  }

  void write(const PortSummary& port) {
    out_.attribute("name", json::fixUTF8(port.name));
    write(port.value->type());
    out_.attribute("bytes", int64_t{port.room.bytes()});
    if (port.stateOffset) out_.attribute("state_offset", *port.stateOffset);
    if (port.streamed) {
      out_.attribute("stream_axis", port.streamed->axis);
      out_.attribute("stream_delay", port.streamed->delay);
    }
    if (port.quantization) {
      out_.attribute("scale", port.quantization->scale);
      out_.attribute("zero_point", port.quantization->zero);
    }
    if (!port.isInput) writeSources({port.value});
  }

  void write(const LayerSummary& layer) {
    list("nodes", llvm::map_range(layer.origins, json::fixUTF8));
    out_.attribute("kernel", json::fixUTF8(layer.kernel));
    list("tile", Ints{layer.tile.pixels, layer.tile.channels});
    out_.attribute("layout", layer.layout.text());
    objects("inputs", layer.inputs);
    objects("outputs", layer.outputs);
    out_.attribute("macs", layer.macs.most());
    out_.attribute("weight_bytes", layer.weightBytes);
    if (!layer.weightMemory.empty()) out_.attribute("weight_memory", layer.weightMemory);
    out_.attribute("live_bytes", layer.liveBytes);
    out_.attribute("estimated_cycles", static_cast<int64_t>(std::llround(layer.cycles)));
    writeSources({layer.op->operands().begin(), layer.op->operands().end()});
  }

  void write(const ArenaBlock& block) {
    out_.attribute("kind", block.isScratch ? "scratch" : block.isRing ? "ring" : "tensor");
    out_.attribute("offset", block.offset);
    out_.attribute("bytes", block.bytes);
    out_.attribute("first_layer", block.firstLayer);
    out_.attribute("last_layer", block.lastLayer);
    if (!block.memory.empty()) out_.attribute("memory", block.memory);
  }

  void write(const MemoryUse& use) {
    out_.attribute("name", use.memory.name);
    out_.attribute("arena_start", use.arenaStart.value_or(0));
    out_.attribute("arena_bytes", use.arenaBytes);
    out_.attribute("weight_bytes", use.weightBytes);
  }

  // Looks through the ops that became views, and so have no layer.
  void writeSources(std::vector<const Value*> pending) {
    std::set<size_t> layers;
    std::set<std::string> inputs;
    llvm::DenseSet<const Value*> seen;
    while (!pending.empty()) {
      const Value* value = pending.back();
      pending.pop_back();
      if (value->constant() || value == seedInputOf(value->graph()) || !seen.insert(value).second)
        continue;
      if (!value->producer()) {
        inputs.insert(json::fixUTF8(value->name()));
      } else if (const auto found = layersOf_.find(value->producer()); found != layersOf_.end()) {
        layers.insert(found->second.begin(), found->second.end());
      } else {
        llvm::append_range(pending, value->producer()->operands());
      }
    }
    list("from_layers", layers);
    list("from_inputs", inputs);
  }

  json::OStream& out_;
  const GeneratedCode& code_;
  llvm::DenseMap<const Op*, std::vector<size_t>> layersOf_;
};

}  // namespace

void writeReport(llvm::raw_ostream& out, const GeneratedCode& code, const CodegenOptions& options) {
  json::OStream stream(out, /*IndentSize=*/2);
  stream.object([&] { ReportWriter(stream, code).writeFields(options); });
  out << '\n';
}

void writePage(llvm::raw_ostream& out, const GeneratedCode& code, const CodegenOptions& options,
               ArrayRef<IrStage> stages, StringRef errors) {
  std::string data;
  llvm::raw_string_ostream text(data);
  json::OStream stream(text);
  stream.object([&] {
    ReportWriter(stream, code).writeFields(options);
    if (const auto recorded = llvm::expectedToOptional(json::parse(errors)))
      stream.attribute("quantization", *recorded);
    stream.attributeArray("stages", [&] {
      for (const IrStage& stage : stages) {
        stream.value(json::Object{{"name", stage.name}, {"text", json::fixUTF8(stage.text)}});
      }
    });
  });
  const auto [before, after] = StringRef(pageText()).split("REPORT_DATA");
  out << before;
  // No name may end the script.
  for (const char c : data) c == '<' ? out << "\\u003c" : out << c;
  out << after;
}

}  // namespace ingot
