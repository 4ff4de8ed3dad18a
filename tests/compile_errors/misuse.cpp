// Each case must fail to compile, with the message in its comment. With no case chosen, it
// compiles.
#include <heddle/heddle.hpp>
#include <memory>
#include <span>
#include <vector>

void misuse([[maybe_unused]] double* pointer, [[maybe_unused]] std::vector<double>& vector) {
  [[maybe_unused]] const int constant = 0;
  [[maybe_unused]] int number = 0;
  [[maybe_unused]] auto owner = std::make_unique<int>();
  const auto anything = [](auto&&...) {};
  heddle::scope tasks;
#if defined(raw_pointer)  // a raw pointer is ambiguous. Use std::span
  tasks.spawn(anything, heddle::in(pointer));
#elif defined(container)                   // for its elements, or heddle::object
  tasks.spawn(anything, heddle::inout(vector));
#elif defined(temporary)                   // a mode cannot wrap a temporary
  tasks.spawn(anything, heddle::in(number + 1));
#elif defined(temporary_object)            // a mode cannot wrap a temporary
  tasks.spawn(anything, heddle::in(heddle::object(std::vector<int>())));
#elif defined(span_without_mode)           // other view needs a mode
  tasks.spawn(anything, std::span(vector));
#elif defined(tile_without_mode)           // other view needs a mode
  tasks.spawn(anything, heddle::tile(pointer, 1, 1, 1));
#elif defined(writing_const)               // this mode writes, but the data is const
  tasks.spawn(anything, heddle::out(constant));
#elif defined(writing_under_in)            // the task cannot be called with these arguments
  tasks.spawn([](int& x) { ++x; }, heddle::in(number));
#elif defined(reference_without_mode)      // a non-const reference needs a mode
  tasks.spawn([](int& x) { ++x; }, number);
#elif defined(copying_move_only)           // this one cannot be. Use std::move
  tasks.spawn(anything, owner);
#elif defined(list_of_values)              // takes a range of spans, tiles, bricks or pointers
  tasks.spawn(anything, heddle::in(heddle::each(vector)));
#elif defined(bad_operator)                // operator must take two elements
  tasks.spawn(anything, heddle::reduce(number, 0, [](int x) { return x; }));
#elif defined(reducing_a_piece)            // Use commutative
  tasks.spawn(anything, heddle::reduce(heddle::spread<int>(1, 1)[0], 0, std::plus{}));
#elif defined(mutable_loop_body)           // must not be a mutable lambda
  heddle::parallel_for(0, 9, [number](int i) mutable { number += i; });
#elif defined(too_few_indices)             // one index for each pair of bounds
  heddle::parallel_for(0, 9, 0, 9, [](int /*i*/) {});
#elif defined(reducing_an_array)           // element by element, pass std::span
  int array[4]{};
  tasks.spawn(anything, heddle::reduce(array, 0, std::plus{}));
#elif defined(truncating_sum)              // would truncate these terms
  number = heddle::parallel_reduce(0, 9, 0, [&](int i) { return pointer[i]; }, std::plus{});
#elif defined(stateful_task)               // a named task holds no state
  const heddle::task named{"named", heddle::cpu([number] { return number; })};
#elif defined(wrong_device_signature)      // a device implementation cannot be called
  const heddle::task named{"named", heddle::cuda([](heddle::cuda_stream& /*s*/, int& /*x*/) {})};
  tasks.spawn(named, heddle::inout(number));
#elif defined(ordering_only_without_mode)  // ordering_only wraps a mode
  tasks.spawn(anything, heddle::ordering_only(number));
#else
  tasks.spawn(anything, heddle::inout(std::span(vector)), pointer, heddle::in(constant));
#endif
}
