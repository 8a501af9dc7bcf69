#include "tools/lib/samples/npz.h"

#include <minizip/unzip.h>

#include "tools/lib/samples/npy.h"

namespace ingot {

std::vector<NamedTensor> readNpz(StringRef path) {
  const auto check = [](bool holds) { require(holds, "the .npz file is truncated or damaged"); };
  const std::unique_ptr<void, int (*)(unzFile)> archive(unzOpen64(path.str().c_str()), unzClose);
  check(archive != nullptr);
  std::vector<NamedTensor> arrays;
  for (int next = unzGoToFirstFile(archive.get()); next != UNZ_END_OF_LIST_OF_FILE;
       next = unzGoToNextFile(archive.get())) {
    // The longest name in a zip file. Some builds of minizip take this size in 16 bits.
    std::string piece(UINT16_MAX, '\0'), contents;
    unz_file_info64 about;
    check(next == UNZ_OK &&
          unzGetCurrentFileInfo64(archive.get(), &about, piece.data(), piece.size(), nullptr, 0,
                                  nullptr, 0) == UNZ_OK &&
          unzOpenCurrentFile(archive.get()) == UNZ_OK);
    StringRef name = StringRef(piece).take_front(about.size_filename);
    name.consume_back(".npy");
    NamedTensor& array = arrays.emplace_back(NamedTensor{name.str()});
    while (const int count = unzReadCurrentFile(archive.get(), piece.data(), piece.size())) {
      check(count > 0);
      contents.append(piece, 0, count);
    }
    check(unzCloseCurrentFile(archive.get()) == UNZ_OK);
    try {
      array.tensor = parseNpy(contents);
    } catch (const Error& error) {
      throw error.at("array " + quote(array.name));
    }
  }
  return arrays;
}

}  // namespace ingot
