// A small program for each of the report's verdicts, and healthy ones.
// Usage: slow_programs [NAME [SIZE [MICROSECONDS]]]
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <heddle/heddle.hpp>
#include <map>
#include <string>
#include <vector>

namespace {

/// Arithmetic, and not a clock, so that a thread that loses its core takes longer.
void work(double microseconds) {
  double value = 1;
  for (long step = 0; step < static_cast<long>(microseconds * 400); ++step) {
    value = (value * 0.999) + 0.001;
    asm volatile("" : "+x"(value));
  }
}

void independent_tasks(int count, double microseconds) {
  heddle::scope tasks;
  for (int task = 0; task < count; ++task) {
    tasks.spawn(work, microseconds);
  }
}

void tiny_tasks(int count) {
  std::vector<double> values(static_cast<std::size_t>(count));
  heddle::scope tasks;
  for (double& value : values) {
    tasks.spawn([](double& x) { x += 1; }, heddle::inout(value));
  }
}

void chain() {
  int log = 0;
  heddle::scope tasks;
  for (int step = 0; step < 200; ++step) {
    tasks.spawn({.label = "step"}, [](int&) { work(500); }, heddle::inout(log));
  }
}

void serial_start() {
  work(100'000);
  independent_tasks(200, 500);
}

void slow_creator() {
  heddle::scope tasks;
  for (int task = 0; task < 300; ++task) {
    work(400);
    tasks.spawn(work, 50.0);
  }
}

void one_long_task() {
  heddle::scope tasks;
  for (int task = 0; task < 100; ++task) {
    tasks.spawn(work, task == 99 ? 100'000.0 : 500.0);
  }
}

void triangular_loop() {
#pragma omp parallel for schedule(static)
  for (int row = 0; row < 400; ++row) {
    work(2.0 * row);
  }
}

/// Each thread is the slow one in turn.
void barriers() {
#pragma omp parallel
  for (int step = 0; step < 300; ++step) {
#pragma omp for schedule(static, 1)
    for (int part = 0; part < 64; ++part) {
      work(part == step % 64 ? 400 : 1);
    }
  }
}

void critical_section() {
#pragma omp parallel for schedule(dynamic)
  for (int item = 0; item < 300; ++item) {
#pragma omp critical
    work(400);
  }
}

const heddle::task touch{"touch", heddle::opencl([](heddle::opencl_queue&, auto /*data*/) {})};

/// Each wait brings the data home, and the next task takes it back.
void round_trips() {
  std::vector<char> data(std::size_t{16} << 20U);
  heddle::scope tasks;
  for (int step = 0; step < 200; ++step) {
    tasks.spawn(touch, heddle::inout(std::span(data)));
    tasks.wait();
  }
}

void sweep(int side, double microseconds) {
  std::vector<int> cells(static_cast<std::size_t>((side + 1) * (side + 1)));
  const auto cell = [&](int i, int j) -> int& { return cells[(i * (side + 1)) + j]; };
  heddle::scope tasks;
  for (int i = 1; i <= side; ++i) {
    for (int j = 1; j <= side; ++j) {
      tasks.spawn([=](const int&, const int&, int&) { work(microseconds); },
                  heddle::in(cell(i - 1, j)), heddle::in(cell(i, j - 1)),
                  heddle::inout(cell(i, j)));
    }
  }
}

void recurse(int depth) {
  if (depth == 0) {
    work(200);
    return;
  }
  heddle::scope tasks;
  tasks.spawn(recurse, depth - 1);
  tasks.spawn(recurse, depth - 1);
}

void loops() {
  for (int step = 0; step < 20; ++step) {
    heddle::parallel_for(0, 200, [](int index) { work(index / 2.0); });
  }
}

void openmp_loop() {
#pragma omp parallel for schedule(dynamic)
  for (int row = 0; row < 1000; ++row) {
    work(200);
  }
}

void openmp_tasks() {
  std::array<int, 8> lanes{};
  [[maybe_unused]] int* const lane = lanes.data();
#pragma omp parallel
#pragma omp single
  for (int task = 0; task < 1000; ++task) {
#pragma omp task depend(inout : lane[task % 8])
    work(200);
  }
}

/// Not `getrusage`, which would start from the parent's peak.
long peak_bytes() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word && word != "VmHWM:";) {
  }
  long kilobytes = 0;
  status >> kilobytes;
  return kilobytes * 1024;
}

}  // namespace

int main(int argc, char** argv) {
  const int size = argc > 2 ? std::stoi(argv[2]) : 40;
  const double microseconds = argc > 3 ? std::stod(argv[3]) : 100;
  const std::map<std::string, std::function<void()>> programs{
      {"tasks_too_small", [&] { tiny_tasks(size * size * 200); }},
      {"too_little_parallelism", chain},
      {"serial_section", serial_start},
      {"slow_creator", slow_creator},
      {"imbalance.tasks", one_long_task},
      {"imbalance.openmp", triangular_loop},
      {"barrier_waits", barriers},
      {"lock_waits", critical_section},
      {"transfers", round_trips},
      {"too_many_threads", [] { independent_tasks(400, 1000); }},
      {"nothing_wrong.sweep", [&] { sweep(size, microseconds); }},
      {"nothing_wrong.recursion", [] { recurse(10); }},
      {"nothing_wrong.loops", loops},
      {"nothing_wrong.openmp_loop", openmp_loop},
      {"nothing_wrong.openmp_tasks", openmp_tasks}};
  const auto found = programs.find(argc > 1 ? argv[1] : "");
  if (found == programs.end()) {
    for (const auto& [name, program] : programs) {
      std::puts(name.c_str());
    }
    return argc > 1 ? 2 : 0;
  }
  const auto start = std::chrono::steady_clock::now();
  found->second();
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
  std::printf("seconds %.9f\npeak_bytes %ld\n", seconds.count(), peak_bytes());
}
