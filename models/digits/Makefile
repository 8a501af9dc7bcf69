# Builds example.c with the model, for this machine. Try `make && build/example sample.txt`.
INGOT ?= ingot
TARGET ?= host
TARGET_FLAGS := $(shell "$(INGOT)" targets --flags $(TARGET))

build/example: example.c build/digits.o
	$(CC) -O2 -Ibuild $^ -lm -o $@

build/digits.o: build/digits.cpp
	$(CXX) -std=c++17 -O2 $(TARGET_FLAGS) -c $< -o $@

build/digits.cpp: model.onnx Makefile
	"$(INGOT)" compile $< -q -o build --name digits --target $(TARGET) --depfile build/digits.d

# Adds the model's external data to the rule above.
-include build/digits.d
