// OpenMP programs that know nothing of Heddle.
#include <omp.h>

#include <array>

#include "observers/specimens.hpp"

int counter = 0;

namespace {

void write_to_in() {
#pragma omp parallel num_threads(3)
#pragma omp single
#pragma omp task depend(in : counter)  // at: write_to_in
  ++counter;
}

void write_past_first_byte() {
  std::array<int, 20> all{};
  int* const cells = all.data();
#pragma omp parallel
#pragma omp single
  {
#pragma omp task depend(out : cells[0 : 10])  // at: overrun
    cells[13] = 1;
#pragma omp task depend(in : cells[10 : 10])
    std::printf("%d\n", cells[10]);
  }
}

void honest() {
  std::array<int, 4> all{};
  int* const cells = all.data();
  int threads = 0;
#pragma omp parallel num_threads(3)
  {
#pragma omp single
    {
      threads = omp_get_num_threads();
      for (int step = 0; step < 40; ++step) {
#pragma omp task depend(out : cells[step % 4])
        ++cells[step % 4];
      }
#pragma omp taskwait depend(in : cells[0])
      cells[0] += 100;
#pragma omp task depend(in : cells[0]) depend(inout : cells[1])
      cells[1] += cells[0];
    }
#pragma omp for
    for (int index = 0; index < 4; ++index) {
      cells[index] *= 2;
    }
  }
  std::printf("%d %d %d\n", threads, cells[0], cells[1]);
}

void write_then_fulfil() {
  omp_event_handle_t event{};
#pragma omp parallel num_threads(2)
#pragma omp single
  {
#pragma omp task detach(event) depend(out : counter)
    counter = 1;
#pragma omp task depend(in : counter)
    std::printf("%d\n", counter);
#pragma omp task
    {
      counter = 5;
      omp_fulfill_event(event);
    }
  }
}

void constructs() {
  int value = 0;
#pragma omp parallel num_threads(2)  // at: region
  {
#pragma omp for schedule(dynamic)
    for (int index = 0; index < 100; ++index) {
#pragma omp atomic
      ++counter;
    }
#pragma omp master
    std::puts("master");
#pragma omp single
    {
#pragma omp task depend(out : value)  // at: first
      value = 1;
#pragma omp task depend(in : value)
      {
#pragma omp task
        std::puts("grandchild");
      }
#pragma omp taskloop num_tasks(3)
      for (int index = 0; index < 30; ++index) {
#pragma omp atomic
        ++counter;
      }
    }
  }
}

void order() {
#pragma omp parallel
#pragma omp single
  for (int task = 0; task < 12; ++task) {
#pragma omp task
    std::printf("%d ", task);
  }
}

void deadlock() {
  static omp_lock_t held;
  omp_init_lock(&held);
  omp_set_lock(&held);
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num() == 1) {
    omp_set_lock(&held);
  }
}

void lost_event() {
  [[maybe_unused]] omp_event_handle_t event{};
#pragma omp parallel num_threads(1)
  {
#pragma omp task detach(event) depend(out : counter)
    counter = 1;
#pragma omp task depend(in : counter)
    std::printf("%d\n", counter);
#pragma omp taskwait
  }
}

}  // namespace

int main(int argc, char** argv) {
  return run_specimen({SPECIMEN(write_to_in), SPECIMEN(write_past_first_byte), SPECIMEN(honest),
                       SPECIMEN(write_then_fulfil), SPECIMEN(constructs), SPECIMEN(order),
                       SPECIMEN(deadlock), SPECIMEN(lost_event)},
                      argc, argv);
}
