#pragma once

#include "layer/layer.hpp"

namespace heddle::psy {

/// A subroutine of the layer, as it is being written.
class Routine {
 public:
  Routine(Layer& its_layer, const Invoke& its_invoke);

  /// The type and the shape are as in "integer" and "(nx, ny)". It is an input until it is changed.
  std::string add_dummy(Word type, Word wish, Word shape = {});
  void change(const std::string& dummy) { changed_.insert(dummy); }
  /// The same wish gives the same variable, or another for each `owner`.
  const std::string& local(Word type, Word wish, Word shape = {}, std::size_t owner = 0);

  /// A name for a datum, from how the algorithm spells it.
  [[nodiscard]] std::string wish_for(std::size_t datum) const;
  [[nodiscard]] std::string real_type() const {
    return fmt::format("real({})", layer.need(layer.real_kind()));
  }
  [[nodiscard]] std::string type_of_scalar(std::size_t datum) const;

  /// Adds it to the layer.
  void finish(const std::string& name, std::string_view comment);

  Layer& layer;
  const Invoke& invoke;
  Imports imports;
  Code body;

 private:
  struct Declaration {
    std::string type;
    std::string name;
    std::string shape;
  };

  void declare(Code& code, std::span<const Declaration> all, bool are_dummies) const;

  std::vector<Declaration> dummies_;
  std::vector<Declaration> locals_;
  std::map<std::pair<std::string, std::size_t>, std::string> local_names_;
  std::set<std::string> changed_;
};

/// The routine that the algorithm calls.
class InvokeRoutine : public Routine {
 public:
  InvokeRoutine(Layer& its_layer, const Plan& its_plan);

  /// A comment that names a loop's kernels.
  void introduce(const schedules::Loop& loop);

  const Plan& plan;
  Words values;  // By datum: its dummy, or a literal.

 private:
  [[nodiscard]] std::string literal_for(std::size_t datum);
};

void write_grid_loops(InvokeRoutine& routine, const std::string& name);
void write_mesh_loops(InvokeRoutine& routine);

}  // namespace heddle::psy
