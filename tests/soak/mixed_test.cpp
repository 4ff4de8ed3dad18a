// Random trees in which every front end is nested in every other, in one process. The leaves are
// the random programs of the other tests.
#include <functional>

#include "devices/random_program.hpp"
#include "openmp/random_tasks.hpp"

namespace test {
namespace {

/// How a piece runs its parts.
enum class Form : std::uint8_t {
  tasks,
  named_tasks,
  loop,
  reduction,
  application_threads,
  omp_loop,
  omp_tasks,
  omp_taskloop,
  omp_orphaned_tasks,  // In whatever region is around them, if any.
  // These have no parts.
  task_program,
  device_program,
  omp_program,
};
constexpr int forms_with_parts = 9;
constexpr int forms_without_parts = 3;

struct Piece {
  Form form = Form::task_program;
  unsigned seed = 0;
  int team_size = 0;  // Zero leaves it to the runtime.
  std::vector<Piece> parts;
};

Piece random_piece(Generator& generator, int depth) {
  Piece piece;
  piece.seed = static_cast<unsigned>(generator.below(1 << 30));
  piece.team_size = generator.below(4);
  if (depth == 0 || generator.one_in(6)) {
    piece.form = static_cast<Form>(forms_with_parts + generator.below(forms_without_parts));
    return piece;
  }
  piece.form = static_cast<Form>(generator.below(forms_with_parts));
  for (int left = 1 + generator.below(4); left > 0; --left) {
    piece.parts.push_back(random_piece(generator, depth - 1));
  }
  return piece;
}

void in_region(int team_size, const std::function<void()>& body) {
  if (team_size > 0) {
#pragma omp parallel num_threads(team_size)
    body();
    return;
  }
#pragma omp parallel
  body();
}

// Leaves. Each returns a hash of all that its program read and wrote.

Cell run_task_program(const Piece& piece, const std::unique_ptr<Interpreter>& interpreter) {
  Generator generator(piece.seed);
  const Cell seen = interpreter->run(generator.program(2 << generator.below(6), false));
  return std::accumulate(interpreter->memory.begin(), interpreter->memory.end(), seen, mix);
}

Cell hash_of(const omp::Step& step) {
  Cell hash = static_cast<Cell>(step.seen);
  for (const std::uint64_t cell : step.cells) {
    hash = mix(hash, static_cast<Cell>(cell));
  }
  for (const omp::Step& inner : step.inner) {
    hash = mix(hash, hash_of(inner));
  }
  return hash;
}

Cell run_omp_program(const Piece& piece, bool as_tasks) {
  std::mt19937 random(piece.seed);
  omp::Step root = omp::random_root(random, 20);
  if (!as_tasks) {
    omp::run_root(root, false);
    return hash_of(root);
  }
  in_region(piece.team_size, [&] {
#pragma omp single
    omp::run_root(root, true);
  });
  return hash_of(root);
}

// Pieces with parts. Their result is the fold of their parts' results, in order.

Cell run_piece(const Piece& piece);

Cell fold(const std::vector<Cell>& results) {
  return std::accumulate(results.begin(), results.end(), Cell{0}, mix);
}

const heddle::task run_part{
    "run part", heddle::cpu([](const Piece* part, Cell& result) { result = run_piece(*part); })};

Cell run_as_tasks(const Piece& piece) {
  std::vector<Cell> results(piece.parts.size());
  Cell total = 0;
  heddle::scope tasks;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Piece* part = &piece.parts[i];
    if (piece.form == Form::named_tasks) {
      tasks.spawn(run_part, part, heddle::out(results[i]));
    } else {
      tasks.spawn([part](Cell& result) { result = run_piece(*part); }, heddle::out(results[i]));
    }
    tasks.spawn([](const Cell& result, Cell& so_far) { so_far = mix(so_far, result); },
                heddle::in(results[i]), heddle::inout(total));
  }
  tasks.wait();
  return total;
}

Cell run_as_reduction(const Piece& piece) {
  const auto term = [&](std::size_t i) { return std::vector{run_piece(piece.parts[i])}; };
  const auto join = [](std::vector<Cell> left, const std::vector<Cell>& right) {
    left.insert(left.end(), right.begin(), right.end());
    return left;
  };
  return fold(heddle::parallel_reduce(0, piece.parts.size(), std::vector<Cell>{}, term, join));
}

Cell run_as_omp_tasks(const Piece& piece) {
  std::vector<Cell> results(piece.parts.size());
  Cell total = 0;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Piece* part = &piece.parts[i];
    Cell* result = &results[i];
#pragma omp task depend(out : result[0])
    *result = run_piece(*part);
#pragma omp task depend(in : result[0]) depend(inout : total) shared(total)
    total = mix(total, *result);
  }
#pragma omp taskwait
  return total;
}

using Body = std::function<void(std::size_t)>;

void loop_on_threads(std::size_t count, const Body& body) {
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (std::size_t i = 0; i < count; ++i) {
    threads.emplace_back(body, i);
  }
}

void loop_in_team(std::size_t count, const Body& body) {
#pragma omp for schedule(dynamic)
  for (std::size_t i = 0; i < count; ++i) {
    body(i);
  }
}

void loop_of_omp_tasks(std::size_t count, const Body& body) {
#pragma omp single
#pragma omp taskloop grainsize(1) shared(body)
  for (std::size_t i = 0; i < count; ++i) {
    body(i);
  }
}

Cell run_as_loop(const Piece& piece) {
  const std::size_t count = piece.parts.size();
  std::vector<Cell> results(count);
  const Body body = [&](std::size_t i) { results[i] = run_piece(piece.parts[i]); };
  if (piece.form == Form::application_threads) {
    loop_on_threads(count, body);
  } else if (piece.form == Form::omp_loop) {
    in_region(piece.team_size, [&] { loop_in_team(count, body); });
  } else if (piece.form == Form::omp_taskloop) {
    in_region(piece.team_size, [&] { loop_of_omp_tasks(count, body); });
  } else {
    heddle::parallel_for(0, count, body);
  }
  return fold(results);
}

Cell run_as_omp_region(const Piece& piece) {
  Cell total = 0;
  in_region(piece.team_size, [&] {
#pragma omp single
    total = run_as_omp_tasks(piece);
  });
  return total;
}

Cell run_piece(const Piece& piece) {
  switch (piece.form) {
    case Form::task_program:
      return run_task_program(piece, std::make_unique<Interpreter>(true));
    case Form::device_program:
      return run_task_program(piece, make_device_interpreter());
    case Form::omp_program:
      return run_omp_program(piece, true);
    case Form::tasks:
    case Form::named_tasks:
      return run_as_tasks(piece);
    case Form::reduction:
      return run_as_reduction(piece);
    case Form::omp_tasks:
      return run_as_omp_region(piece);
    case Form::omp_orphaned_tasks:
      return run_as_omp_tasks(piece);
    default:
      return run_as_loop(piece);
  }
}

Cell run_in_order(const Piece& piece) {
  if (piece.form == Form::omp_program) {
    return run_omp_program(piece, false);
  }
  if (piece.parts.empty()) {
    return run_task_program(piece, std::make_unique<Interpreter>(false));
  }
  std::vector<Cell> results;
  std::ranges::transform(piece.parts, std::back_inserter(results), run_in_order);
  return fold(results);
}

TEST(RandomMixtures, GiveTheSequentialResult) {
  Generator generator(seed());
  for (int program = 0; program < 6; ++program) {
    const Piece root = random_piece(generator, 1 + generator.below(4));
    ASSERT_EQ(run_piece(root), run_in_order(root)) << "program " << program;
  }
}

}  // namespace
}  // namespace test
