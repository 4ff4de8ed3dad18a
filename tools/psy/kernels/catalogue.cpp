#include "kernels/catalogue.hpp"

#include "fortran/text.hpp"
#include "kernels/body.hpp"
#include "kernels/metadata.hpp"

namespace heddle::psy {
namespace {

/// How their names start.
constexpr std::array lfric_builtins{"setval_", "inc_", "x_", "ax_", "a_times_", "sum_x"};

/// The direction's place in a stencil.
std::size_t direction_of(long x, long y) {
  const auto third = [](long offset) { return offset == 0 ? 1U : offset < 0 ? 0U : 2U; };
  return (3 * third(-y)) + third(x);
}

Reach reach_of(const std::array<int, 9>& stencil) {
  Reach reach;
  for (int at = 0; at < 9; ++at) {
    const int depth = stencil.at(static_cast<std::size_t>(at));
    reach = reach | Reach::to(((at % 3) - 1) * depth, (1 - (at / 3)) * depth, 0);
  }
  return reach;
}

Reach reach_of(const Touches& touches) {
  Reach reach;
  for (const Touches::Read& read : touches.neighbours) {
    reach = reach | read.least_covering;
  }
  return reach;
}

/// The least that covers a read. In each direction, the farthest offset is at one of its ends.
void cover(const Touches::Read& read, std::array<int, 9>& stencil) {
  for (const long x : {read.west, std::clamp(0L, read.west, read.east), read.east}) {
    for (const long y : {read.south, std::clamp(0L, read.south, read.north), read.north}) {
      int& depth = stencil.at(direction_of(x, y));
      depth = std::max(depth, static_cast<int>(std::max(std::abs(x), std::abs(y))));
    }
  }
}

std::string text_of(const std::array<int, 9>& stencil, bool has_centre) {
  if (stencil == std::array<int, 9>{}) {
    return "go_pointwise";
  }
  const auto& d = stencil;
  return fmt::format("go_stencil({}{}{},{}{:d}{},{}{}{})", d[0], d[1], d[2], d[3], has_centre, d[5],
                     d[6], d[7], d[8]);
}

/// Compares a kernel's body with its metadata, and settles what it does.
class Judge {
 public:
  Judge(Kernel& kernel, const Scope& module, Warnings& warnings)
      : kernel_(kernel), module_(module), warnings_(warnings) {}

  void settle(const Findings& findings) {
    kernel_.is_transcendental = findings.is_transcendental;
    kernel_.is_unknown = findings.unknown.has_value();
    kernel_.calls_procedures = findings.calls > 0;
    for (std::size_t at = 0; at < kernel_.signature.size(); ++at) {
      if (const Dummy& dummy = kernel_.signature[at]; dummy.kind == Dummy::Kind::parameter) {
        Parameter& parameter = kernel_.parameters[dummy.parameter];
        const Word name = kernel_.code->dummies[at];
        const Touches& touches = findings.parameters[dummy.parameter];
        parameter.dummy = at;
        findings.unknown ? assume_worst(parameter, name, touches)
                         : settle(parameter, name, touches);
        if (const auto declared = kernel_.code->variables.find(name);
            declared != kernel_.code->variables.end()) {
          parameter.is_output = declared->second.is_output;
          parameter.is_default_real =
              parameter.kind == Parameter::Kind::real && declared->second.type == "real";
        }
      }
    }
    if (findings.unknown) {
      keep_alone(
          *findings.unknown, "cannot be analysed, since",
          "Assuming the worst: it runs alone and in order, with all its halos, and its result "
          "may depend on the number of ranks");
    } else if (findings.effect) {
      keep_alone(*findings.effect, "has effects, since", "It runs alone and in order");
    }
    choose_lead();
  }

 private:
  [[nodiscard]] bool is_on_grid() const { return kernel_.region < Region::cells; }

  void warn(std::string_view place, std::string_view message) {
    warnings_.add(place, fmt::format("the kernel {} {}", kernel_.name, message));
  }

  void differ(const Parameter& parameter, const Sighting* where, std::string_view deed) {
    const std::string entry = module_.file->place_of(parameter.entry);
    warn(where != nullptr ? where->place : entry,
         fmt::format("{}, but its metadata{} says {}; going by the body", deed,
                     where != nullptr ? " at " + entry : "", parameter.entry));
  }

  void keep_alone(const Sighting& reason, Word verdict, Word outcome) {
    kernel_.has_effects = true;
    kernel_.why_ordered = fmt::format("{} {} {}", kernel_.name, verdict, reason.text);
    warn(reason.place, fmt::format("{} {}. {}", verdict, reason.text, outcome));
  }

  void keep_in_order(const Sighting& where, std::string_view deed) {
    kernel_.why_ordered = fmt::format("{} {}", kernel_.name, deed);
    warn(where.place, fmt::format("{}. It runs in order, and its result may depend on the number "
                                  "of ranks",
                                  deed));
  }

  /// A scalar is taken to be as declared, since the algorithm may give a constant for it.
  void assume_worst(Parameter& parameter, Word name, const Touches& touches) const {
    const auto declared = kernel_.code->variables.find(name);
    const bool is_input = declared != kernel_.code->variables.end() && declared->second.is_input;
    parameter.how = parameter.declared;
    if (parameter.is_field()) {
      parameter.how = is_input ? Use::read : Use::update;
      parameter.around = is_on_grid() ? reach_of(parameter.stencil) | Reach{1, 1, 1, 1} : Reach{};
    }
    parameter.around = parameter.around | reach_of(touches);
  }

  [[nodiscard]] Use use_from(const Parameter& parameter, const Touches& touches) const {
    if (!touches.write && !touches.increment) {
      return Use::read;
    }
    if (parameter.declared == Use::sum) {
      return Use::sum;
    }
    if (!touches.write && !touches.read && !is_on_grid()) {
      return parameter.kind == Parameter::Kind::real ? Use::sum : Use::increment;
    }
    const bool reads = touches.read || touches.increment || !touches.neighbours.empty();
    return reads ? Use::update : Use::write;
  }

  void settle(Parameter& parameter, Word name, const Touches& touches) {
    parameter.how = use_from(parameter, touches);
    parameter.around = reach_of(touches);
    parameter.first_write = touches.first_write;
    parameter.last_use = touches.last_use;
    parameter.is_set_first = parameter.how == Use::write && touches.is_set;
    compare_access(parameter, name, touches);
    if (parameter.is_field()) {
      compare_stencil(parameter, name, touches);
    }
    if (parameter.how == Use::read) {
      return;
    }
    const Sighting& change = touches.write ? *touches.write : *touches.increment;
    if (!parameter.is_field() && parameter.how != Use::sum) {
      keep_in_order(change, fmt::format("changes {}, which all its runs share", name));
      kernel_.has_effects = true;  // Another kernel may see it under its module's name.
    } else if (parameter.around != Reach{}) {
      keep_in_order(change, fmt::format("writes {}, and reads it at its neighbours", name));
    } else if (kernel_.region == Region::cells && parameter.is_continuous() &&
               parameter.how == Use::update) {
      warn(change.place, fmt::format("reads and changes {}, whose dofs columns may share. Its "
                                     "result may depend on the number of ranks",
                                     name));
    }
  }

  /// A body may do less than "read and write" allows, as long as it writes.
  void compare_access(const Parameter& parameter, Word name, const Touches& touches) {
    const Use declared = parameter.declared;
    const Use how = parameter.how;
    if (declared == how || (declared == Use::update && how != Use::read && how != Use::sum)) {
      return;
    }
    if (how == Use::read) {
      differ(parameter, nullptr, fmt::format("never writes {}", name));
    } else if (declared == Use::read || how == Use::write) {
      const Sighting& change = touches.write ? *touches.write : *touches.increment;
      differ(parameter, &change, "writes " + change.text);
    } else if (declared != Use::write && touches.write) {
      differ(parameter, &*touches.write, "assigns " + touches.write->text);
    } else if (touches.is_used_first) {
      const Sighting& use = touches.read ? *touches.read : *touches.increment;
      differ(parameter, &use, (touches.read ? "reads " : "adds to ") + use.text);
    }
  }

  void compare_stencil(const Parameter& parameter, Word name, const Touches& touches) {
    std::array<int, 9> needed{};
    const Touches::Read* undeclared = nullptr;
    for (const Touches::Read& read : touches.neighbours) {
      cover(read, needed);
      if (undeclared == nullptr &&
          !std::ranges::equal(needed, parameter.stencil, std::less_equal{})) {
        undeclared = &read;
      }
    }
    const std::string stencil = text_of(needed, touches.read.has_value());
    if (undeclared != nullptr) {
      differ(parameter, &undeclared->where,
             fmt::format("reads {}, and needs {} for {}", undeclared->where.text, stencil, name));
    } else if (needed != parameter.stencil) {
      differ(parameter, nullptr, fmt::format("needs only {} for {}", stencil, name));
    }
  }

  /// As PSyclone has it: the first field that is written, and all of its array for `go_every`. But
  /// a stencil would then leave the array.
  void choose_lead() {
    const auto rank = [](const Parameter& each) {
      return std::tuple(each.is_field(), each.how != Use::read, each.declared != Use::read);
    };
    const auto lead = std::ranges::max_element(kernel_.parameters, {}, rank);
    kernel_.lead = static_cast<std::size_t>(lead - kernel_.parameters.begin());
    const bool has_stencil = std::ranges::any_of(kernel_.parameters, [this](const Parameter& each) {
      return (kernel_.is_unknown ? reach_of(each.stencil) : each.around) != Reach{};
    });
    if (lead->space == "every" && !has_stencil && kernel_.region != Region::external) {
      kernel_.region = Region::stored;
    }
  }

  Kernel& kernel_;
  const Scope& module_;
  Warnings& warnings_;
};

}  // namespace

const Kernel& Catalogue::kernel_named(const Scope& scope, Word name) {
  Lookup found = modules_.look_up(scope, name);
  const bool is_type = found.meaning && found.meaning->type != nullptr;
  if (const Kernel* builtin = builtin_named(name); api_ == Api::gungho && builtin != nullptr) {
    if (!is_type && (!found.named_in || is_infrastructure(found.named_in->module))) {
      return *builtin;
    }
  }
  if (!found.meaning) {
    modules_.search_contents();
    found = modules_.look_up(scope, name);
  }
  if (!found.meaning || found.meaning->type == nullptr) {
    refuse_missing(scope, name, found);
  }
  const Meaning& type = *found.meaning;
  if (type.owner->file == scope.file) {
    throw Fault(scope, name,
                fmt::format("the kernel {} is in the algorithm's own file; move its module to "
                            "another, since the layer must be compiled between the two",
                            name));
  }
  if (!kernels_.contains(type.type)) {
    Kernel& kernel = kernels_[type.type] = read_metadata(type, api_, modules_);
    Judge(kernel, *type.owner, warnings_).settle(examine_body(kernel, modules_));
    prepare_inlining(kernel, modules_);
  }
  return kernels_.at(type.type);
}

void Catalogue::refuse_missing(const Scope& scope, Word name, const Lookup& found) const {
  Words missing;
  for (const Word module : found.may_be_in) {
    if (!is_infrastructure(module) && (!found.named_in || found.named_in->module == module)) {
      missing.emplace_back(module);
    }
  }
  std::string cause = "no `use` statement here gives a type of that name";
  const auto starts = [name](Word start) { return name.starts_with(start); };
  if (!found.named_in && std::ranges::any_of(lfric_builtins, starts)) {
    cause = "it looks like a built-in of LFRic, and that API is not supported";
  } else if (found.meaning) {
    cause = "that name is not a kernel's type";
  } else if (!missing.empty()) {
    cause = fmt::format("no file in {} has the module {}; add its directory with -d",
                        modules_.search_path(), fmt::join(missing, " or "));
  } else if (found.named_in) {
    cause =
        fmt::format("the module {} has no public {}", found.named_in->module, found.named_in->name);
  }
  throw Fault(scope, name, fmt::format("cannot find the kernel {}: {}", name, cause));
}

}  // namespace heddle::psy
