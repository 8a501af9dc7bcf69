#include "compiler/onnx/file/codes.h"

namespace ingot::frontend {

std::optional<DType> dtypeOfCode(int64_t code) {
  using enum DType;
  constexpr std::nullopt_t kNone = std::nullopt;
  static constexpr std::optional<DType> kByCode[] = {
      kNone,      F32,    U8,         I8,  U16, I16,    I32,    I64,  kNone,
      Bool,       F16,    F64,        U32, U64, kNone,  kNone,  BF16, F8E4M3FN,
      F8E4M3FNUZ, F8E5M2, F8E5M2FNUZ, U4,  I4,  F4E2M1, F8E8M0, U2,   I2};
  return code >= 0 && code < std::ssize(kByCode) ? kByCode[code] : kNone;
}

int codeOf(DType dtype) {
  int code = 0;
  while (dtypeOfCode(code) != dtype) ++code;
  return code;
}

int elementsPerByte(DType dtype) { return bitsOf(dtype) < 8 ? 8 / bitsOf(dtype) : 1; }

std::string describeMissingType(int64_t code) {
  if (code == 8) return "strings";
  if (code == 14 || code == 15) return "complex numbers";
  return str("elements of the unknown type ", code);
}

}  // namespace ingot::frontend
