// The invokes of an algorithm file.
#pragma once

#include "kernels/catalogue.hpp"

namespace heddle::psy {

/// A distinct argument of an invoke.
struct Datum {
  [[nodiscard]] bool is_field() const noexcept { return kind == Parameter::Kind::field; }

  Parameter::Kind kind;
  const Expression* expression;
  bool is_literal = false;  // If so, the layer has it, and the algorithm does not pass it.
  bool is_pointer = false;
  bool is_default_real = false;
  /// Whether it is a field that the algorithm makes, gives to this invoke, and never looks at.
  bool is_temporary = false;
};

struct KernelCall {
  /// Visits each parameter that the algorithm supplies, with its datum's number.
  void for_each_argument(const auto& visit) const {
    for (std::size_t at = 0; at < data.size(); ++at) {
      if (kernel->parameters[at].kind != Parameter::Kind::property) {
        visit(kernel->parameters[at], data[at]);
      }
    }
  }

  [[nodiscard]] std::size_t lead() const { return data[kernel->lead]; }

  const Kernel* kernel;
  std::vector<std::size_t> data;  // By parameter. A grid's property has the lead's.
  std::string clash{};            // If it has one, it runs as in the plain layer.
};

struct Invoke {
  /// Whether two different data may be one thing when it runs, as `u(old)` and `u(new)` may.
  [[nodiscard]] bool may_alias(std::size_t first, std::size_t second) const;

  std::string name;
  const Scope* scope;
  const Expression* call;
  std::vector<Datum> data;
  std::vector<KernelCall> calls;
};

[[nodiscard]] std::vector<Invoke> find_invokes(const File& file, Api api, Catalogue& catalogue);

/// A sentence, if the kernel is safe in itself and not with one field for two of its arguments.
[[nodiscard]] std::string clash_in(const Invoke& invoke, const KernelCall& call);
/// Refuses a scalar argument that looks into a field that the invoke writes.
void require_steady_scalars(const Invoke& invoke);

/// Sets `is_temporary`. `source` is the file as it was saved.
void find_temporaries(std::span<Invoke> invokes, std::string_view source);

}  // namespace heddle::psy
