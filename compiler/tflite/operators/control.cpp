// Subgraphs and variables, in the forms that the reader has given them.
#include "compiler/frontend/operators/operators.h"
#include "compiler/tflite/operators.h"

namespace ingot::tflite {
namespace {

Items handOn(Node& n) { return n.item(0); }

// The reader leaves no node of these.
Items resolved(Node&) { fail("it cannot stand here"); }

}  // namespace

Builtins controlOperators() {
  return {
      {"ASSIGN_VARIABLE", 1, 1, handOn},
      {"CALL_ONCE", 0, 0, resolved},
      {"IF", 1, 1, conditional},
      {"READ_VARIABLE", 1, 1, handOn},
      {"STABLEHLO_COMPOSITE", 0, 0, resolved},
      {"VAR_HANDLE", 0, 0, resolved},
      {"WHILE", 2, kAnyCount, generalLoop},
  };
}

}  // namespace ingot::tflite
