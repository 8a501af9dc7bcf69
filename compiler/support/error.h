// How problems with a model or a file travel to the user.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <exception>
#include <string>
#include <vector>

#include "compiler/support/text.h"

namespace ingot {

struct Problem {
  std::string what;
  std::string hint;  // What to do about it; may be empty.
};

// The one exception of the compiler. A stage that can go on after a problem catches it, adds the
// place, and throws all that it collected at the end.
class Error : public std::exception {
 public:
  explicit Error(std::string what, std::string hint = "");
  explicit Error(std::vector<Problem> problems);

  const char* what() const noexcept override { return problems_.front().what.c_str(); }
  llvm::ArrayRef<Problem> problems() const { return problems_; }
  // With each problem as "PLACE: what".
  Error at(StringRef place) const;
  // With another thing that the user could do.
  Error orElse(StringRef hint) const;

 private:
  std::vector<Problem> problems_;
};

// A wrong command line, as opposed to a problem with a file.
class UsageError : public Error {
 public:
  explicit UsageError(const Error& error) : Error(error) {}
};

// Problems that all lie in one file.
class FileError : public Error {
 public:
  FileError(std::string path, const Error& error) : Error(error), path_(std::move(path)) {}
  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

template <class Work>
auto asUsage(const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw UsageError(error);
  }
}

template <class Work>
auto inFile(StringRef path, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw FileError(path.str(), error);
  }
}

template <class... Parts>
[[noreturn]] void fail(const Parts&... parts) {
  throw Error(str(parts...));
}

template <class... Parts>
void require(bool holds, const Parts&... otherwise) {
  if (!holds) fail(otherwise...);
}

// Collects problems, so that one run reports them all.
class Problems {
 public:
  void add(std::string what, std::string hint = "");
  // Adds the error's problems, each as "PLACE: what".
  void add(StringRef place, const Error& error);
  bool empty() const { return problems_.empty(); }
  void throwIfAny() const;

 private:
  std::vector<Problem> problems_;
};

// What the user should know about a compile that goes on.
struct Remarks {
  std::vector<std::string> notes;     // Always shown.
  std::vector<std::string> rewrites;  // Shown with -v.
};

// "did you mean 'x'?" for the nearest candidate, or nothing when none is near.
std::string suggestion(StringRef given, llvm::ArrayRef<std::string> candidates);
// Where a name that the user gave is among those of the model's inputs, outputs or the like.
size_t positionOfName(StringRef name, llvm::ArrayRef<std::string> names, StringRef kind,
                      StringRef option = "");

}  // namespace ingot
