// The C API, at each worker count.
#include <gmock/gmock.h>
#include <heddle/heddle.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <complex>
#include <cstring>
#include <numeric>
#include <random>
#include <thread>
#include <vector>

#include "support/helpers.hpp"

namespace test {
namespace {

using testing::HasSubstr;

class CApi : public testing::Test {
 protected:
  CApi() { heddle_begin(&tasks); }
  ~CApi() override { EXPECT_EQ(heddle_end(&tasks), HEDDLE_OK) << heddle_message(); }

  int spawn(heddle_function function, const auto& arguments,
            std::initializer_list<heddle_data> data = {}) {
    return heddle_spawn(&tasks, function, &arguments, sizeof arguments, data.begin(), data.size());
  }

  heddle_scope tasks{};
};

template <class T>
const T& as(const void* arguments) {
  return *static_cast<const T*>(arguments);
}

void for_each_long(const heddle_data& data, const auto& visit) {
  for (std::ptrdiff_t z = 0; z < data.nz; ++z) {
    for (std::ptrdiff_t y = 0; y < data.ny; ++y) {
      for (std::ptrdiff_t x = 0; x < data.nx; ++x) {
        visit(static_cast<long*>(
            data.data)[(x * data.x_stride) + (y * data.y_stride) + (z * data.z_stride)]);
      }
    }
  }
}

/// Reads its first entry, and changes its second as the mode allows.
int mix_entries(const void* arguments, const heddle_data* data) {
  long value = as<long>(arguments);
  for_each_long(data[0], [&](long element) { value = ((value * 31) + element) % 1000003; });
  for_each_long(data[1], [&](long& element) {
    ++value;
    if (data[1].mode == HEDDLE_CONCURRENT) {
      std::atomic_ref(element).fetch_add(value);
    } else if (data[1].mode == HEDDLE_OUT) {
      element = value;
    } else {
      element = data[1].mode == HEDDLE_INOUT ? ((element * 7) + value) % 1000003 : element + value;
    }
  });
  return HEDDLE_OK;
}

/// Of a cube of side 6: any steps, either way, with the dimensions in any order.
heddle_data random_section(long* cube, std::mt19937_64& random) {
  std::array<std::ptrdiff_t, 3> pitches{1, 6, 36};
  std::ranges::shuffle(pitches, random);
  heddle_data data = heddle_object(cube, sizeof(long));
  const std::array extents{&data.nx, &data.ny, &data.nz};
  const std::array strides{&data.x_stride, &data.y_stride, &data.z_stride};
  for (std::size_t d = 0; d < 3; ++d) {
    const auto below = [&](std::ptrdiff_t bound) {
      return static_cast<std::ptrdiff_t>(random() % static_cast<std::size_t>(bound));
    };
    const std::ptrdiff_t step = 1 + below(2);
    const std::ptrdiff_t count = below(20) == 0 ? 0 : 1 + below(3);
    const std::ptrdiff_t span = std::max<std::ptrdiff_t>(count - 1, 0) * step;
    const bool is_reversed = below(4) == 0;
    cube += (below(6 - span) + (is_reversed ? span : 0)) * pitches[d];
    *extents[d] = count;
    *strides[d] = (is_reversed ? -step : step) * pitches[d];
  }
  data.data = cube;
  return data;
}

TEST_F(CApi, RandomTasksOnStridedDataGiveTheSequentialResult) {
  std::mt19937_64 random(seed());
  std::array<std::vector<long>, 2> cubes{std::vector<long>(432, 1), std::vector<long>(432, 1)};
  for (long task = 0; task < 2000; ++task) {
    const auto read_half = static_cast<std::ptrdiff_t>(random() % 2);
    std::array data{heddle_in(random_section(cubes[0].data() + (216 * read_half), random)),
                    random_section(cubes[0].data() + (216 * (1 - read_half)), random)};
    data[1].mode = HEDDLE_OUT + static_cast<int>(random() % 5);
    data[1].reducer = heddle_operator(HEDDLE_SUM, HEDDLE_INT64);
    const heddle_options options{"mix", static_cast<int>(random() % 3), 0, 0, 0};
    ASSERT_EQ(task % 9 == 0 ? heddle_spawn_with(&tasks, &options, mix_entries, &task, sizeof task,
                                                data.data(), 2)
                            : spawn(mix_entries, task, {data[0], data[1]}),
              HEDDLE_OK)
        << heddle_message();
    for (heddle_data& entry : data) {
      entry.data = cubes[1].data() + (static_cast<long*>(entry.data) - cubes[0].data());
    }
    mix_entries(&task, data.data());
  }
  ASSERT_EQ(heddle_wait(&tasks), HEDDLE_OK);
  EXPECT_EQ(cubes[0], cubes[1]);
}

TEST_F(CApi, ArgumentsOfAnySizeAreCopied) {
  for (std::size_t size = 0; size < 70; ++size) {
    std::vector<char> given(size);
    std::iota(given.begin(), given.end(), 1);
    std::vector<char> seen(size);
    const auto copy = [](const void* arguments, const heddle_data* data) {
      std::copy_n(static_cast<const char*>(arguments), data->nx, static_cast<char*>(data->data));
      return static_cast<int>(reinterpret_cast<std::uintptr_t>(arguments) % 16);
    };
    const heddle_data result = heddle_out(heddle_span(seen.data(), 1, std::ssize(seen)));
    ASSERT_EQ(heddle_spawn(&tasks, copy, given.data(), size, &result, 1), HEDDLE_OK);
    const std::vector<char> expected = std::exchange(given, {});
    ASSERT_EQ(heddle_wait_on(&tasks, &result, 1), HEDDLE_OK);
    EXPECT_EQ(seen, expected);
  }
}

struct Fibonacci {
  int n;
  long* result;

  static int run(const void* arguments, const heddle_data* /*data*/) {
    const auto [n, result] = as<Fibonacci>(arguments);
    std::array<long, 2> parts{n, 0};
    heddle_scope inner;
    heddle_begin(&inner);
    for (int at = 0; at < 2 && n > 1; ++at) {
      const Fibonacci child{n - 1 - at, parts.data() + at};
      heddle_spawn(&inner, run, &child, sizeof child, nullptr, 0);
    }
    const int code = heddle_end(&inner);
    *result = parts[0] + parts[1];
    return code;
  }
};

TEST_F(CApi, ScopesNest) {
  long result = 0;
  spawn(Fibonacci::run, Fibonacci{20, &result});
  EXPECT_EQ(heddle_wait_noflush(&tasks), HEDDLE_OK);
  EXPECT_EQ(result, 6765);
}

int fail_with(const void* code, const heddle_data* /*data*/) {
  return as<int>(code) == 7 ? heddle_fail(7, "the pivot is zero") : as<int>(code);
}

TEST_F(CApi, TheEarliestFailureComesBackWithItsMessageAndCancelsWhatDependsOnIt) {
  std::array<long, 2> x{};
  spawn(fail_with, 7, {heddle_out(heddle_object(x.data(), 8))});
  spawn(fail_with, 8);
  spawn(mix_entries, 1L,
        {heddle_in(heddle_object(x.data(), 8)), heddle_out(heddle_object(&x[1], 8))});
  EXPECT_EQ(heddle_wait(&tasks), 7);
  EXPECT_STREQ(heddle_message(), "the pivot is zero");
  EXPECT_EQ(x[1], 0);

  spawn([](const void*, const heddle_data*) { return 7; }, 0);
  EXPECT_EQ(heddle_wait(&tasks), 7);
  EXPECT_STREQ(heddle_message(), "a task returned 7");

  const auto nested = [](const void* code, const heddle_data*) {
    heddle_scope inner;
    heddle_begin(&inner);
    heddle_spawn(&inner, fail_with, code, sizeof(int), nullptr, 0);
    return heddle_end(&inner);
  };
  spawn(nested, 7);
  EXPECT_EQ(heddle_wait(&tasks), 7);
  EXPECT_STREQ(heddle_message(), "the pivot is zero");

  spawn([](const void*, const heddle_data*) -> int { throw std::out_of_range("thrown"); }, 0);
  EXPECT_EQ(heddle_wait(&tasks), HEDDLE_ERROR_EXCEPTION);
  EXPECT_STREQ(heddle_message(), "thrown");
}

TEST_F(CApi, MisuseIsACodeWithTheCause) {
  const auto expect_refusal = [](int code, const char* cause) {
    EXPECT_EQ(code, HEDDLE_ERROR) << cause;
    EXPECT_THAT(heddle_message(), HasSubstr(cause));
  };
  std::array<double, 9> x{};
  const heddle_data all = heddle_span(x.data(), 8, 9);
  expect_refusal(spawn(fail_with, 0, {heddle_in(all), all}),
                 "entry 2 of 2 in the list of data has no valid mode");
  expect_refusal(spawn(fail_with, 0, {heddle_in(heddle_span(x.data(), 8, -1))}), "negative extent");
  expect_refusal(spawn(fail_with, 0, {heddle_in(heddle_span(nullptr, 8, 1))}), "address is null");
  expect_refusal(spawn(fail_with, 0, {heddle_in(heddle_span(x.data(), 0, 1))}), "no size");
  expect_refusal(spawn(fail_with, 0, {heddle_in(heddle_span(x.data(), 8, PTRDIFF_MAX))}), "2^62");
  expect_refusal(spawn(fail_with, 0, {heddle_in(heddle_tile(x.data(), 8, 3, 3, 2))}), "stride");
  expect_refusal(
      spawn(fail_with, 0, {heddle_reduce(all, heddle_operator(HEDDLE_BIT_OR, HEDDLE_DOUBLE))}),
      "does not apply");
  expect_refusal(
      spawn(fail_with, 0, {heddle_reduce(all, heddle_operator(HEDDLE_SUM, HEDDLE_FLOAT))}),
      "another size");
  expect_refusal(spawn(nullptr, 0), "function is null");
  expect_refusal(heddle_spawn(&tasks, fail_with, nullptr, 4, nullptr, 0), "arguments is null");
  expect_refusal(heddle_spawn(&tasks, fail_with, nullptr, 0, nullptr, 1), "list of data is null");
  expect_refusal(heddle_configure("HEDDLE_TREADS", "1"), "HEDDLE_TREADS");
  std::thread([&] {
    expect_refusal(spawn(fail_with, 0), "another task or thread");
    expect_refusal(heddle_end(&tasks), "another task or thread");
  }).join();

  const heddle_task* task = nullptr;
  const heddle_implementation on_cpu{HEDDLE_CPU, fail_with};
  const heddle_options on_gpu{nullptr, 0, HEDDLE_CUDA, 0, 0};
  ASSERT_EQ(heddle_define_task(&task, "from C", &on_cpu, 1), HEDDLE_OK);
  expect_refusal(heddle_define_task(&task, "from C", &on_cpu, 1), "two tasks are named");
  expect_refusal(heddle_define_task(&task, "empty", &on_cpu, 0), "at least one");
  expect_refusal(heddle_spawn_named(&tasks, &on_gpu, task, nullptr, 0, nullptr, 0),
                 "no such implementation");
  expect_refusal(heddle_spawn_with(&tasks, &on_gpu, fail_with, nullptr, 0, nullptr, 0),
                 "only a named task");
}

TEST(CLoops, VisitEachIndexOnceAndReportTheFirstFailure) {
  std::vector<int> visits(100003);
  const auto visit = [](void* all, std::ptrdiff_t begin, std::ptrdiff_t end) {
    std::for_each(static_cast<int*>(all) + begin + 3, static_cast<int*>(all) + end + 3,
                  [](int& one) { ++one; });
    return 0;
  };
  EXPECT_EQ(heddle_parallel_for(-3, 100000, visit, visits.data()), HEDDLE_OK);
  EXPECT_EQ(heddle_parallel_for(5, 2, visit, nullptr), HEDDLE_OK);
  EXPECT_THAT(visits, testing::Each(1));
  const auto fail = [](void*, std::ptrdiff_t begin, std::ptrdiff_t end) {
    return begin <= 500 && end > 500 ? 3 : end > 9000 ? 4 : 0;
  };
  EXPECT_EQ(heddle_parallel_for(0, 10000, fail, nullptr), 3);
}

/// Associative, but not commutative.
struct Stretch {
  long first, past;

  static void join(void* into, const void* from, std::size_t /*count*/) {
    Stretch& earlier = *static_cast<Stretch*>(into);
    earlier.past = earlier.past == as<Stretch>(from).first ? as<Stretch>(from).past : -1;
  }
};

TEST(CLoops, FoldTheirPartsInOrderWithTheSameBits) {
  const Stretch nothing{0, 0};
  const heddle_reducer joining{sizeof(Stretch), &nothing, Stretch::join};
  Stretch whole{2, 7};
  const auto part = [](void*, std::ptrdiff_t begin, std::ptrdiff_t end, void* partial) {
    *static_cast<Stretch*>(partial) = {begin, end};
    return 0;
  };
  EXPECT_EQ(heddle_parallel_reduce(7, 54321, part, nullptr, &joining, &whole), HEDDLE_OK);
  EXPECT_EQ(std::pair(whole.first, whole.past), std::pair(2L, 54321L));

  double sum = 0;
  const auto harmonic = [](void*, std::ptrdiff_t begin, std::ptrdiff_t end, void* partial) {
    for (std::ptrdiff_t i = begin; i < end; ++i) {
      *static_cast<double*>(partial) += 1.0 / static_cast<double>(i);
    }
    return 0;
  };
  double expected = 0;
  for (std::ptrdiff_t begin = 1; begin < 10001; begin += 10) {
    double partial = 0;
    harmonic(nullptr, begin, begin + 10, &partial);
    expected += partial;
  }
  heddle_parallel_reduce(1, 10001, harmonic, nullptr, heddle_operator(HEDDLE_SUM, HEDDLE_DOUBLE),
                         &sum);
  EXPECT_EQ(sum, expected);
}

template <class T>
void expect_operator(int operation, int type, T left, T right, T result) {
  const heddle_reducer* const reducer = heddle_operator(operation, type);
  ASSERT_EQ(reducer->element_size, sizeof(T));
  reducer->combine(&left, reducer->identity, 1);
  reducer->combine(&left, &right, 1);
  EXPECT_EQ(left, result) << operation;
}

TEST(COperators, HaveTheirIdentitiesAndResults) {
  expect_operator<std::int8_t>(HEDDLE_SUM, HEDDLE_INT8, 127, -3, 124);
  expect_operator<std::uint16_t>(HEDDLE_PRODUCT, HEDDLE_UINT16, 65535, 65535, 1);
  expect_operator<std::int32_t>(HEDDLE_MIN, HEDDLE_INT32, 5, 9, 5);
  expect_operator(HEDDLE_MAX, HEDDLE_FLOAT, -5.0F, -9.0F, -5.0F);
  expect_operator(HEDDLE_AND, HEDDLE_BOOL, true, true, true);
  expect_operator(HEDDLE_OR, HEDDLE_LONG_DOUBLE, 0.0L, 0.0L, 0.0L);
  expect_operator<std::uint64_t>(HEDDLE_BIT_AND, HEDDLE_UINT64, ~0UL, ~1UL, ~1UL);
  expect_operator<std::int16_t>(HEDDLE_BIT_OR, HEDDLE_INT16, 5, 3, 7);
  expect_operator<std::uint32_t>(HEDDLE_BIT_XOR, HEDDLE_UINT32, 5, 3, 6);
  expect_operator<std::complex<double>>(HEDDLE_PRODUCT, HEDDLE_DOUBLE_COMPLEX, {0, 1}, {0, 1}, -1);
  EXPECT_EQ(heddle_operator(HEDDLE_MAX, HEDDLE_FLOAT_COMPLEX), nullptr);
  EXPECT_EQ(heddle_operator(HEDDLE_INT32, HEDDLE_MIN), nullptr);
  EXPECT_EQ(heddle_operator(-1, HEDDLE_BOOL), nullptr);
}

}  // namespace
}  // namespace test
