#include "compiler/target/machines/machines.h"

namespace ingot::machines {
namespace {

IntegerUnit::Panel heliumPanel(int64_t run) {
  return {.tiles = {{1, 4}}, .depthStep = run, .channelStep = 4, .run = run};
}

// One product at a time, and floats in software.
Target scalarCore() {
  return {
      .weightsFamily = "portable1",
      .isMicrocontroller = true,
      .hasFpu = false,
      .lanes = 1,
      .alignment = 4,
      .addressBits = 32,
      .integers = {.panel = {.tiles = {{2, 2}, {1, 4}}, .depthStep = 4, .channelStep = 1, .run = 4},
                   .nibblePanel =
                       IntegerUnit::Panel{
                           .tiles = {{2, 2}, {1, 4}}, .depthStep = 8, .channelStep = 1, .run = 8},
                   .taps = {.channels = 4, .run = 1},
                   .vectorBytes = 1,
                   .product = 2,
                   .input = 1,
                   .weight = 1}};
}

Target cortexM0() {
  Target target = scalarCore();
  target.name = "cortex-m0plus";
  target.description = "Cortex-M0 and M0+, scalar";
  target.isa.architecture = "arm";
  target.compilerFlags = {"-mcpu=cortex-m0plus", "-mthumb"};
  target.vectorRegisters = 8;
  target.integers.result = 40;
  target.board = {.machine =
                      "microbit -global nrf51-soc.sram-size=4194304 "
                      "-global nrf51-soc.flash-size=16777216",
                  .megahertz = 16,
                  .flash = 0x400,
                  .ram = 0x20000000};
  return target;
}

Target cortexM3() {
  Target target = cortexM0();
  target.name = "cortex-m3";
  target.description = "Cortex-M3, scalar";
  target.compilerFlags = {"-mcpu=cortex-m3", "-mthumb"};
  target.integers.result = 8;
  target.board = {.machine = "mps2-an385", .megahertz = 25, .flash = 0x21000000, .ram = 0x20000000};
  return target;
}

Target withDsp(const char* name, const char* core, EmulatedBoard board) {
  return {.name = name,
          .description = str(core, " with the DSP extension and an FPU"),
          .isa = {.folder = "dsp", .architecture = "arm"},
          .compilerFlags = {str("-mcpu=", name), "-mthumb", "-mfloat-abi=hard"},
          .weightsFamily = "dsp1",
          .isMicrocontroller = true,
          .lanes = 1,
          .vectorRegisters = 32,
          .alignment = 4,
          .addressBits = 32,
          .integers = {.panel = {.tiles = {{2, 2}, {1, 4}},
                                 .depthStep = 4,
                                 .channelStep = 2,
                                 .run = 4,
                                 .widens = true,
                                 .oneSpace = true,
                                 .folds = true},
                       .nibblePanel = IntegerUnit::Panel{.tiles = {{2, 2}, {1, 2}},
                                                         .depthStep = 8,
                                                         .channelStep = 2,
                                                         .run = 8,
                                                         .widens = true,
                                                         .oneSpace = true},
                       .taps = {.channels = 4, .run = 2},
                       .vectorBytes = 4,
                       .product = 0.5,
                       .input = 0.2,
                       .weight = 0.7,
                       .result = 7},
          .board = std::move(board)};
}

Target cortexM55() {
  IntegerUnit::Panel bytes = heliumPanel(16);
  bytes.newerTiles = {{{2, 4}, 16}, {{1, 8}, 16}};
  return {.name = "cortex-m55",
          .description = "Cortex-M55 with Helium for integers and floats",
          .isa = {.folder = "helium", .architecture = "arm"},
          .compilerFlags = {"-mcpu=cortex-m55", "-mthumb", "-mfloat-abi=hard"},
          .weightsFamily = "helium4",
          .isMicrocontroller = true,
          .vectorRegisters = 8,
          .addressBits = 32,
          .tileOperands = TileOperands::InGeneralRegisters,
          .integers = {.panel = bytes,
                       .widePanel = heliumPanel(8),
                       .nibblePanel = heliumPanel(32),
                       .wideNibblePanel = heliumPanel(16),
                       .taps = {.channels = 8, .run = 1, .byteChannels = 16},
                       .vectorBytes = 16,
                       .product = 0.063,
                       .input = 0.06,
                       .weight = 0.06,
                       .result = 3.5},
          .board = EmulatedBoard{
              .machine = "mps3-an547", .megahertz = 32, .flash = 0x60000000, .ram = 0x21000000}};
}

// GCC knows its name only from version 13 on, and QEMU has no board with it.
Target cortexM85() {
  Target target = cortexM55();
  target.name = "cortex-m85";
  target.description = "Cortex-M85 with Helium for integers and floats";
  target.compilerFlags.front() = "-march=armv8.1-m.main+mve.fp";
  return target;
}

Target riscV() {
  Target target = scalarCore();
  target.name = "rv32imc";
  target.description = "32-bit RISC-V, scalar";
  target.isa.architecture = "riscv32";
  target.compilerFlags = {"-march=rv32imc", "-mabi=ilp32"};
  target.integers.panel.tiles = {{3, 4}, {2, 4}, {1, 8}};
  target.integers.result = 10;
  target.board = {
      .machine = "virt -bios none", .boot = 0x80000000, .flash = 0x80000400, .ram = 0x81000000};
  return target;
}

}  // namespace

std::vector<Target> microcontrollers() {
  return {
      cortexM0(),
      cortexM3(),
      withDsp("cortex-m4", "Cortex-M4",
              {.machine = "mps2-an386",
               .megahertz = 25,
               .flash = 0x21000000,
               .ram = 0x20000000,
               .hasM4Timings = true}),
      withDsp("cortex-m7", "Cortex-M7",
              {.machine = "mps2-an500", .megahertz = 25, .flash = 0x60000000, .ram = 0x20000000}),
      withDsp("cortex-m33", "Cortex-M33",
              {.machine = "mps2-an505",
               .megahertz = 20,
               .boot = 0x10000000,
               .flash = 0x80000000,
               .ram = 0x38000000}),
      cortexM55(),
      cortexM85(),
      riscV()};
}

}  // namespace ingot::machines
