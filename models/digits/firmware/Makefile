# Firmware for a Cortex-M4 that recognizes a digit. `make run` runs it under QEMU.
INGOT ?= ../../../build/bin/ingot
MODEL ?= ../model_int8.onnx
OUT ?= ../../../build/firmware

CPU := -mcpu=cortex-m4 -mthumb -mfloat-abi=hard
FLAGS := $(CPU) -O2 -Wall -Wextra -ffunction-sections -fdata-sections

$(OUT)/firmware.elf: startup.c main.c link.ld $(OUT)/digits.o
	arm-none-eabi-gcc $(FLAGS) -I$(OUT) -nostartfiles -T link.ld -Wl,--gc-sections \
	  startup.c main.c $(OUT)/digits.o -lm -o $@
	arm-none-eabi-size $@

$(OUT)/digits.o: $(OUT)/digits.cpp
	arm-none-eabi-g++ $(FLAGS) -std=c++17 -fno-exceptions -fno-rtti -c $< -o $@

$(OUT)/digits.cpp: $(MODEL)
	"$(INGOT)" compile $< -o $(OUT) --name digits --target cortex-m4

.PHONY: run
run: $(OUT)/firmware.elf
	qemu-system-arm -M mps2-an386 -display none -monitor none -serial none -nic none \
	  -semihosting -kernel $<
