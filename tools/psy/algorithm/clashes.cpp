// Arguments that are each fine, and not together.
#include "algorithm/invoke.hpp"

namespace heddle::psy {
namespace {

/// What goes wrong if one field is given for both, in words. The first is written.
Word clash_between(const Kernel& kernel, const Parameter& written, const Parameter& other) {
  if (other.around != Reach{}) {
    return "reads it at its neighbours";
  }
  if (kernel.region == Region::cells) {
    return written.is_continuous() ? "uses its shared dofs through another argument" : "";
  }
  // Fortran then lets the compiler choose between the old value and the new.
  return other.last_use > written.first_write ? "then uses it through another argument" : "";
}

/// Whether it has the values of the field, and not only something of its grid or its regions.
bool looks_into(const Expression& value, const std::string& field) {
  if (value.kind == Expression::Kind::component && value.word != "data") {
    return false;
  }
  return without_blanks(value.text) == field ||
         std::ranges::any_of(value.operands, [&](auto& each) { return looks_into(each, field); });
}

}  // namespace

std::string clash_in(const Invoke& invoke, const KernelCall& call) {
  const Kernel& kernel = *call.kernel;
  std::string found;
  call.for_each_argument([&](const Parameter& written, std::size_t datum) {
    call.for_each_argument([&](const Parameter& other, std::size_t other_datum) {
      if (datum == other_datum && &written != &other && written.is_field() &&
          written.how != Use::read && !clash_between(kernel, written, other).empty()) {
        found =
            fmt::format("{} writes {}, and {}", kernel.name, invoke.data[datum].expression->text,
                        clash_between(kernel, written, other));
      }
    });
  });
  return kernel.why_ordered.empty() ? found : "";
}

void require_steady_scalars(const Invoke& invoke) {
  std::map<std::string, Word> writers;
  for (const KernelCall& call : invoke.calls) {
    call.for_each_argument([&](const Parameter& parameter, std::size_t datum) {
      if (parameter.is_field() && parameter.how != Use::read) {
        writers.emplace(without_blanks(invoke.data[datum].expression->text), call.kernel->name);
      }
    });
  }
  for (const Datum& datum : invoke.data) {
    for (const auto& [field, kernel] : writers) {
      if (!datum.is_field() && looks_into(*datum.expression, field)) {
        throw Fault(*invoke.scope, datum.expression->text,
                    fmt::format("{} depends on {}, which {} changes in this invoke; put it in a "
                                "variable first",
                                datum.expression->text, field, kernel));
      }
    }
  }
}

}  // namespace heddle::psy
