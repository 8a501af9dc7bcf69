# Firmware for a Cortex-M4 that listens for keywords. `make run` runs it under QEMU.
INGOT ?= ../../../build/bin/ingot
OUT ?= ../../../build/keywords
BOARD := ../../digits/firmware

CPU := -mcpu=cortex-m4 -mthumb -mfloat-abi=hard
FLAGS := $(CPU) -O2 -Wall -Wextra -ffunction-sections -fdata-sections

$(OUT)/firmware.elf: main.c microphone.c $(OUT)/keywords.o $(OUT)/sound.raw
	arm-none-eabi-gcc $(FLAGS) -I$(OUT) -Wa,-I,$(OUT) -nostartfiles -T $(BOARD)/link.ld \
	  -Wl,--gc-sections $(BOARD)/startup.c main.c microphone.c $(OUT)/keywords.o -lm -o $@
	arm-none-eabi-size $@

$(OUT)/keywords.o: $(OUT)/keywords.cpp
	arm-none-eabi-g++ $(FLAGS) -std=c++17 -fno-exceptions -fno-rtti -c $< -o $@

$(OUT)/keywords.cpp: ../model.onnx
	"$(INGOT)" compile $< -o $(OUT) --name keywords --target cortex-m4 --stream samples=1

# The sample's 8,000 floats are the last bytes of its file.
$(OUT)/sound.raw: ../test_data_set_0/input_0.pb $(OUT)/keywords.cpp
	tail -c 32000 $< > $@

.PHONY: run
run: $(OUT)/firmware.elf
	qemu-system-arm -M mps2-an386 -display none -monitor none -serial none -nic none \
	  -semihosting -kernel $<
