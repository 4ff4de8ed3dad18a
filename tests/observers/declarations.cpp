// Wrong declarations and honest ones, for the checker.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <heddle/heddle.hpp>
#include <stdexcept>
#include <vector>

#include "observers/specimens.hpp"

namespace {

using heddle::in;
using heddle::inout;
using heddle::out;
using Values = std::span<double>;
using ConstValues = std::span<const double>;

void write_to_in() {
  std::vector<double> x(100, 1);
  double sum = 0;
  heddle::scope tasks;
  const auto sloppy = [&](double&, ConstValues) { x[17] = 2; };
  tasks.spawn(sloppy, inout(sum), in(std::span(x)));  // at: write_to_in
}

void scale_in_place(heddle::tile<const double> block) { const_cast<double&>(block(2, 3)) *= 2; }

void write_to_tile() {
  std::vector<double> matrix(400, 1);
  heddle::scope tasks;
  const heddle::tile<double> block{&matrix[45], 5, 5, 20};
  tasks.spawn(scale_in_place, in(block));  // at: write_to_tile
}

void write_in_child() {
  std::array<int, 3> cells{};
  const std::array pointers{cells.data(), &cells[1], &cells[2]};
  heddle::scope tasks;
  const auto parent = [&](auto) {
    heddle::parallel_for(2UL, 3UL, [&](std::size_t i) { cells[i] = 1; });
  };
  tasks.spawn({.label = "parent\x1b"}, parent, in(heddle::each(pointers)));
}

/// `body` gets 64 of them.
template <class T>
void with_out(void (*body)(std::span<T>)) {
  std::vector<T> y(64);
  heddle::scope tasks;
  tasks.spawn(body, out(std::span(y)));  // at: with_out
}

void add_to_out() {
  with_out<double>([](Values y) { std::ranges::for_each(y, [](double& each) { each += 1; }); });
}

void add_to_whole_number() {
  with_out<int>([](std::span<int> y) { std::ranges::for_each(y, [](int& each) { ++each; }); });
}

void maximum_with_out() {
  with_out<double>([](Values y) { std::ranges::fill(y, std::max(y[9], 5.0)); });
}

void leave_part_of_out() {
  with_out<double>([](Values y) { std::ranges::fill(y.first(63), 1); });
}

void index_by_out() {
  with_out<long>(
      [](std::span<long> y) { std::ranges::fill(y, std::array{1L}.at(std::size_t(y[0]))); });
}

void multiply_out_by_zero() {
  with_out<double>([](Values y) { std::ranges::for_each(y, [](double& each) { each *= 0; }); });
}

struct Point {
  double x, y, z;
};

void leave_field_of_out() {
  with_out<Point>([](std::span<Point> all) {
    std::ranges::for_each(all, [](Point& each) { each.x = each.y = 1; });
  });
}

void leave_end_of_array() {
  std::array<double, 10> all{};
  heddle::scope tasks;
  tasks.spawn([](std::array<double, 10>& own) { std::fill_n(own.begin(), 9, 1); }, out(all));
}

/// The scope has had to run the first task, to make room.
void write_long_after() {
  std::array<double, 2> x{};
  heddle::scope tasks;
  tasks.spawn({.label = "first"}, [](const double&) {}, in(x[0]));
  for (int task = 0; task < 70'000; ++task) {
    tasks.spawn([](double& own) { ++own; }, inout(x[1]));
  }
  tasks.spawn({.label = "last"}, [&] { x[0] = 1; });
}

void pass_out_on() {
  double old = 1;
  double copy = 0;
  heddle::scope tasks;
  tasks.spawn([](double& to, double& from) { to = std::exchange(from, 2); }, inout(copy), out(old));
}

void write_to_siblings() {
  std::vector<double> x(100);
  heddle::scope tasks;
  const auto overrun = [](Values half) { std::fill_n(half.data(), 51, 1); };
  tasks.spawn([](ConstValues) {}, in(std::span(x).last(50)));  // at: neighbour
  tasks.spawn(overrun, inout(std::span(x).first(50)));         // at: overrun
}

/// Far too much to compare after every task.
void write_among_many(bool reads_a_file) {
  std::vector<double> x(std::size_t{1} << 22U);
  heddle::scope tasks;
  for (std::size_t block = 0; block < 4096; ++block) {
    const auto body = [&, block](Values own) {
      own[0] = 1;
      x[5] += block == 4000 ? 1 : 0;
      if (reads_a_file) {
        close(open("/dev/null", O_RDONLY));
      }
    };
    tasks.spawn({.label = "block " + std::to_string(block)}, body,
                inout(std::span(x).subspan(block * 1024, 1024)));
  }
}

void write_late() { write_among_many(false); }
void write_late_between_calls() { write_among_many(true); }

struct Padded {
  char flag;
  double value;
};

void honest_modes() {
  std::vector<double> x(100, 1);
  std::vector<double> y(100);
  std::vector<Padded> padded(4);
  std::vector<int> whole{1};
  double sum = 0;
  heddle::scope tasks;
  tasks.spawn([](ConstValues a, Values b) { std::ranges::copy(a, b.begin()); }, in(std::span(x)),
              out(std::span(y)));
  const auto set_fields = [](std::span<Padded> all) {
    for (Padded& each : all) {
      each.flag = 1;
      each.value = 2;
    }
  };
  tasks.spawn(set_fields, out(std::span(padded)));
  tasks.spawn([](std::vector<int>& v) { v = {1, 2, 3}; }, out(heddle::object(whole)));
  tasks.spawn([](ConstValues a, Values b) { b[0] = a[0] + 1; }, in(std::span(x)),
              out(std::span(x).first(1)));
  tasks.spawn([](double& part) { part += 2; }, heddle::reduce(sum, 0.0, std::plus{}));
  tasks.spawn([](double& all) { all += 3; }, heddle::commutative(sum));
  const auto parent = [](Values all) {
    heddle::scope children;
    children.spawn([](Values part) { std::ranges::fill(part, 4); }, out(all.first(50)));
    children.spawn([](Values part) { std::ranges::fill(part, 5); }, out(all.last(50)));
  };
  tasks.spawn(parent, heddle::ordering_only(out(std::span(y))));
  tasks.wait_on(std::span(x));
  x[3] = 7;
  tasks.spawn([](ConstValues a, double& all) { all += a[3]; }, in(std::span(x)), inout(sum));
  tasks.wait();
  std::printf("%g %g %g %zu\n", sum, x[0], y[99], whole.size());
}

/// Trials must repeat none of these effects, and blame none of them.
void honest_effects() {
  auto* shared = static_cast<int*>(
      mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) {
    return;
  }
  int calls = 0;
  std::array<long, 5> results{};
  auto* freed = new std::array<double, 100'000>();
  heddle::scope tasks;
  tasks.spawn([&](long& x) { x = ++calls + std::puts("once") * 0L; }, out(results[0]));
  tasks.spawn([&](long& x) { x = ++*shared; }, out(results[1]));
  tasks.spawn([&](long& x) { x = write(ends[1], "a", 1); }, out(results[2]));
  tasks.spawn([](long& x) { x = std::chrono::steady_clock::now().time_since_epoch().count(); },
              out(results[3]));
  tasks.spawn([](int& x) { x = 9; }, out(shared[1]));
  tasks.spawn([](auto& all) { delete &all; }, inout(*freed));
  tasks.spawn([](long&) { throw std::runtime_error("thrown"); }, out(results[4]));
  try {
    tasks.wait();
  } catch (const std::runtime_error& fault) {
    std::array<char, 8> piped{};
    const ssize_t length = read(ends[0], piped.data(), piped.size());
    std::printf("%s %d %d %d %zd\n", fault.what(), calls, shared[0], shared[1], length);
  }
}

}  // namespace

int main(int argc, char** argv) {
  return run_specimen(
      {SPECIMEN(write_to_in), SPECIMEN(write_to_tile), SPECIMEN(write_in_child),
       SPECIMEN(add_to_out), SPECIMEN(add_to_whole_number), SPECIMEN(maximum_with_out),
       SPECIMEN(leave_part_of_out), SPECIMEN(index_by_out), SPECIMEN(pass_out_on),
       SPECIMEN(write_to_siblings), SPECIMEN(write_late), SPECIMEN(write_late_between_calls),
       SPECIMEN(multiply_out_by_zero), SPECIMEN(leave_field_of_out), SPECIMEN(leave_end_of_array),
       SPECIMEN(write_long_after), SPECIMEN(honest_modes), SPECIMEN(honest_effects)},
      argc, argv);
}
