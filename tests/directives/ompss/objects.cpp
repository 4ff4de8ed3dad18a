// Tasks among templates, lambdas, references and classes.
#include <array>
#include <complex>
#include <cstdio>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace {

long mixed(long into, long value) { return ((into * 31) + value) % 1000003; }

namespace kernels {

#pragma omp task in([n] x)inout([n] y)
template <class T, int Factor = 2>
void axpy(int n, const T* x, T* y) {
  for (int i = 0; i < n; ++i) {
    y[i] += Factor * x[i];
  }
}

template <class T>
#pragma oss task inout(x)
void bump(T& x, const std::string& by = "three") {
  x += static_cast<T>(by.size());
}

#pragma oss task inout(*x)
void overloaded(long* x, int /*unused*/) { *x = mixed(*x, 1); }
#pragma oss task inout(*x)
void overloaded(double* x, int /*unused*/) { *x *= 2; }

}  // namespace kernels

#ifdef _OMPSS
#pragma omp task inout([n] values)
extern "C" void with_extent(int n, long values[n]);

void with_extent(int n, long values[n]) { values[n - 1] += n; }
#else
void with_extent(int n, long* values) { values[n - 1] += n; }
#endif

template <class Container>
void in_template(Container data, int n, typename Container::value_type& last) {
  for (int i = 1; i < n; ++i) {
#pragma omp task in(data[i - 1]) inout(data[i])
    data[i] += data[i - 1];
  }
  kernels::axpy(n / 2, &data[0], &data[n / 2]);
  kernels::overloaded(&data[n - 1], 0);
#pragma omp task in(data[0; n])out(last)
  last = data[n - 1];
#pragma omp taskwait
}

void references(long& x, std::vector<long>& v) {
  auto [first, second] = std::pair(1L, 2L);
#pragma omp task inout(x, first) inout(v[0; v.size()])
  x = v[1] = first = mixed(x, 5);
#pragma omp task shared(v) in(x)inout(second)
  second += v[0] = x;
  for (int i = 0; i < 3; ++i) {
    const auto owner = std::make_shared<long>(i);
    auto position = v.begin() + i;
#pragma omp task inout(*position, *owner) in(second)
    *position = mixed(*position, *owner + second);
  }
#pragma omp taskwait
  std::printf("references %ld %ld %ld %ld\n", x, first, v[0], v[2]);
}

struct Counted {
  static inline long alive = 0;
  Counted() { __atomic_add_fetch(&alive, 1, __ATOMIC_RELAXED); }
  Counted(const Counted& other) : text(other.text) {
    __atomic_add_fetch(&alive, 1, __ATOMIC_RELAXED);
  }
  ~Counted() { __atomic_sub_fetch(&alive, 1, __ATOMIC_RELAXED); }
  std::string text = "short";
};

struct alignas(64) Wide {
  long value;
};

void copies() {
  std::string seen;
  for (long i = 0; i < 3; ++i) {
    Counted counted;
    counted.text += std::to_string(i);
    Wide wide{i};
#pragma omp task inout(seen)
    seen +=
        counted.text +
        std::to_string(wide.value + static_cast<long>(reinterpret_cast<std::size_t>(&wide) % 64));
  }
#pragma omp taskwait
  std::printf("copies %s %ld\n", seen.c_str(), Counted::alive);
}

void lambdas() {
  std::vector<long> v(6, 1);
  long total = 0;
  constexpr int width = 2;
  for (int i = 1; i < 6; ++i) {
    [&](long step) {
#pragma omp task in(v[i - 1]) inout(v[i]) reduction(+ : total)
      total += v[i] =
          mixed(v[i - 1], step + i + static_cast<long>(std::array<int, width>{}.size()));
    }(i * 2L);
#pragma omp task inout(v[i])
    [&] { ++v[i]; }();
  }
  const auto generic = [](auto& x) { kernels::bump(x, std::string(40, 'x')); };
  generic(total);
  kernels::bump(total);
#pragma omp taskwait
  std::printf("lambdas %ld %ld\n", v[5], total);
}

template <class T>
class Account {
 public:
#pragma oss task inout(balance_)
  void deposit(T amount) { balance_ = (2 * balance_) + amount; }

#pragma oss task in(balance_)out(*into)
  void read(T* into) const;

  void settle() {
    deposit(1);
    for (int i = 0; i < 4; ++i) {
#pragma oss task reduction(+ : balance_) out(history_[i])
      balance_ += history_[i] = i;
    }
#pragma oss task inout(*this)
    balance_ += history_[3];
  }

 private:
  T balance_ = 0;
  std::array<T, 4> history_{};
};

template <class T>
void Account<T>::read(T* into) const {
  *into = balance_;
}

void classes() {
  Account<long> account;
  long seen = 0;
  std::complex<double> turn = 1;
  account.deposit(5);
  account.settle();
  account.read(&seen);
#pragma omp taskloop reduction(+ : turn)
  for (auto i = 0U; i < 10; ++i) {
    turn += std::complex<double>(i, 1);
  }
#pragma omp taskwait
  std::printf("classes %ld %g %g\n", seen, turn.real(), turn.imag());
}

struct Base {
  virtual ~Base() = default;
#pragma omp task inout(*total)
  virtual void add(long* total) { *total += 1; }
};

struct Derived : Base {
  void add(long* total) override {
    Base::add(total);
#pragma omp taskwait
    *total *= 10;
  }
};

namespace elsewhere {
#pragma omp task inout(total)
void triple(long& total) { total *= 3; }
}  // namespace elsewhere
using elsewhere::triple;

void other_names() {
  long total = 0;
  Derived derived;
  derived.Base::add(&total);
  static_cast<Base&>(derived).add(&total);
  triple(total);
#pragma omp taskwait
  std::printf("names %ld\n", total);
}

}  // namespace

int main() {
  long x = 0;
  double y = 0;
  in_template(std::vector<long>(10, 1), 10, x);
  in_template(std::array<double, 6>{1, 2, 3}, 6, y);
  std::vector<long> v(4, 2);
  kernels::axpy<long, 3>(2, v.data(), v.data() + 2);
  with_extent(4, v.data());
#pragma omp taskwait
  std::printf("templates %ld %g %ld\n", x, y, v[3]);
  references(x, v);
  copies();
  lambdas();
  classes();
  other_names();
}
