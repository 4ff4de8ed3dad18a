// What every demo shares: its command line, and how it prints its results.
#pragma once

#include <functional>
#include <string>
#include <variant>
#include <vector>

/// Last in a task's list of implementations. Without nvcc it is left out.
#ifdef DEMO_HAS_CUDA
#define DEMO_CUDA(function) heddle::cuda(function)
#else
#define DEMO_CUDA(function)
#endif

namespace demo {

/// A whole number from `least` to `most`, whose present value is the default.
struct Number {
  const char* flag;
  int* value;
  int least;
  int most;
  const char* help;
};

struct File {
  const char* flag;
  std::string* path;
  const char* help;
};

struct NewFile {
  const char* flag;
  std::string* path;
  const char* help;
};

struct Flag {
  const char* flag;
  bool* is_set;
  const char* help;
};

struct Figure {
  std::string name;
  std::variant<long, double, std::string> value;
};

struct Result {
  bool correct;
  std::vector<Figure> figures;
};

struct Demo {
  const char* name;
  const char* summary;
  std::vector<std::variant<Number, File, NewFile, Flag>> options;
  std::function<Result()> run;
  bool uses_devices = false;
  bool uses_cluster = false;
  std::function<bool()> prints = [] { return true; };  // Where every rank runs `main`, one does.
};

/// Returns the exit status: 0 if the result is correct, 2 for a bad command line, and otherwise 1.
int main(const Demo& demo, int argc, char** argv);

/// Throws at once if the machine cannot hold `bytes`, rather than swap or be killed later.
void require_memory(double bytes, const std::string& what);

/// The fastest of several runs, which stop at one that is wrong. Only the first pays for loading
/// kernels and for allocating on devices.
Result fastest_of(int runs, const std::function<Result()>& run);

double seconds_of(const std::function<void()>& action);

}  // namespace demo
