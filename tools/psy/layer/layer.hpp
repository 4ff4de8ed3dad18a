// The PSy layer's module.
#pragma once

#include "plan.hpp"

namespace heddle::psy {

class Layer {
 public:
  Layer(std::string name, Api its_api, bool exchanges_halos, std::span<const Invoke> invokes);

  void add(const Plan& plan);
  [[nodiscard]] std::string render(std::string_view source_name) const;

  /// Has the module define or import one of the names in helpers.cpp, and returns it.
  Word need(Word helper);

  [[nodiscard]] Word field_type() const { return api == Api::gocean ? "r2d_field" : "field_type"; }
  [[nodiscard]] Word real_kind() const { return api == Api::gocean ? "go_wp" : "dp"; }

  const Api api;
  const bool is_distributed;
  Names names;
  Code procedures;

 private:
  void add_routine(const Plan& plan, const std::string& name, const std::string& fallback);

  const std::string name_;
  Words public_names_;
  std::set<Word> needs_;
};

/// Something that the layer defines for itself, or imports.
struct Helper {
  Word name;
  Word module;  // If it is imported.
  Word needs;   // Other helpers, with blanks between them.
  Word source;
};

[[nodiscard]] std::span<const Helper> helpers_of(Api api);

}  // namespace heddle::psy
