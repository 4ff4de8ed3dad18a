// Runs to trace, to shuffle, and to stall.
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <heddle/heddle.hpp>
#include <thread>
#include <vector>

#include "observers/specimens.hpp"

namespace {

using heddle::in;
using heddle::inout;

void source(int& value) { value = 1; }

/// One writer, two readers, and one that follows both.
void diamond() {
  int a = 0;
  int b = 0;
  int c = 0;
  const auto copy = [](const int& from, int& to) { to = from; };
  heddle::scope tasks;
  tasks.spawn(source, inout(a));  // at: source
  tasks.spawn({.label = "left"}, copy, in(a), inout(b));
  tasks.spawn({.label = "right"}, copy, in(a), inout(c));
  tasks.spawn([](const int&, const int&) {}, in(b), in(c));  // at: sink
  tasks.wait();
  heddle::parallel_for(0, 1000, [](int) {});  // at: loop
}

void many_tasks() {
  std::array<long, 16> sums{};
  {
    heddle::scope tasks;
    for (std::size_t task = 0; task < 200'000; ++task) {
      tasks.spawn([](long& sum) { ++sum; }, inout(sums[task % sums.size()]));
    }
  }
  std::printf("%ld\n", sums[0]);
}

void crash() {
  many_tasks();
  std::raise(SIGKILL);
}

void threads_and_fork() {
  std::thread(diamond).join();
  diamond();
  if (fork() == 0) {
    diamond();
    std::exit(0);
  }
  wait(nullptr);
}

/// Prints the order. Each letter's tasks follow each other.
void order() {
  std::array<int, 4> chains{};
  {
    heddle::scope tasks;
    for (std::size_t task = 0; task < 12; ++task) {
      const auto say = [task](int& step) { std::printf("%c%d ", char('a' + (task % 4)), step++); };
      tasks.spawn(say, inout(chains[task % 4]));
    }
  }
  heddle::parallel_for(0, 40, [](int index) { std::printf("%d ", index); });
}

/// Prints a digest of the order of loops whose pieces take from well under a steal's time to over
/// it.
void quick_loops() {
  std::size_t digest = 0;
  for (std::size_t count = 1000; count < 100'000; count += 500) {
    heddle::parallel_for(0, count, [&](std::size_t index) { digest = (digest * 31) + index; });
  }
  std::printf("%zu\n", digest);
}

void hang(int& /*value*/) {
  std::puts("hanging");
  std::fflush(stdout);
  while (true) {
    pause();
  }
}

void stall() {
  int x = 0;
  heddle::scope tasks;
  tasks.spawn(hang, inout(x));
  tasks.spawn({.label = "reader"}, [](const int&) {}, in(x));
}

/// As a daemon might. Its own file then gets every number.
void close_all() {
  diamond();
  closefrom(3);
  for (int count = 0; count < 600; ++count) {
    open(std::getenv("OWN_FILE"), O_WRONLY | O_CREAT, 0600);
  }
  diamond();
}

}  // namespace

int main(int argc, char** argv) {
  return run_specimen(
      {SPECIMEN(diamond), SPECIMEN(close_all), SPECIMEN(many_tasks), SPECIMEN(crash),
       SPECIMEN(threads_and_fork), SPECIMEN(order), SPECIMEN(quick_loops), SPECIMEN(stall)},
      argc, argv);
}
