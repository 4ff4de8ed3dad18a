#include "kernels/metadata.hpp"

#include <charconv>

#include "faults.hpp"
#include "fortran/text.hpp"

namespace heddle::psy {
namespace {

constexpr std::array properties{Property{"area_t", "area_t", true, false},
                                Property{"area_u", "area_u", true, false},
                                Property{"area_v", "area_v", true, false},
                                Property{"mask_t", "tmask", true, true},
                                Property{"dx_t", "dx_t", true, false},
                                Property{"dx_u", "dx_u", true, false},
                                Property{"dx_v", "dx_v", true, false},
                                Property{"dy_t", "dy_t", true, false},
                                Property{"dy_u", "dy_u", true, false},
                                Property{"dy_v", "dy_v", true, false},
                                Property{"lat_u", "gphiu", true, false},
                                Property{"lat_v", "gphiv", true, false},
                                Property{"dx_const", "dx", false, false},
                                Property{"dy_const", "dy", false, false},
                                Property{"nx", "nx", false, true},
                                Property{"ny", "ny", false, true},
                                Property{"x_min_index", "subdomain%internal%xstart", false, true},
                                Property{"x_max_index", "subdomain%internal%xstop", false, true},
                                Property{"y_min_index", "subdomain%internal%ystart", false, true},
                                Property{"y_max_index", "subdomain%internal%ystop", false, true}};

template <class T>
using Choices = std::initializer_list<std::pair<Word, T>>;

/// GOcean's early metadata lacks the prefix.
Word without_prefix(Word word) {
  return word.starts_with("go_") || word.starts_with("gh_") ? word.substr(3) : word;
}

class MetadataReader {
 public:
  MetadataReader(const Meaning& type, Api api)
      : module_(*type.owner), type_(*type.type), api_(api) {
    kernel_.name = type_.name;
  }

  Kernel read(Modules& modules) {
    read_entries();
    api_ == Api::gocean ? read_grid_items() : read_mesh_items();
    if (std::ranges::none_of(kernel_.parameters, &Parameter::is_field)) {
      refuse(type_.name, "meta_args has no field, so there is nothing to run over");
    }
    find_code(modules);
    api_ == Api::gocean ? sign_for_grid() : sign_for_mesh();
    require_signature();
    return std::move(kernel_);
  }

 private:
  [[noreturn]] void refuse(Word at, std::string_view cause) const {
    throw Fault(module_, at, fmt::format("in the metadata of {}, {}", type_.name, cause));
  }

  [[nodiscard]] const Expression& value_of(Word component) const {
    const auto found = type_.components.find(component);
    if (found == type_.components.end() || !found->second.initial) {
      refuse(type_.name, fmt::format("{} is missing, or has no value", component));
    }
    return *found->second.initial;
  }

  /// A constant's own name, though the module may import it under another.
  [[nodiscard]] Word word_of(Word name) const {
    for (const UseStatement& use : module_.uses) {
      if (const auto found = use.names.find(name); found != use.names.end()) {
        return without_prefix(found->second);
      }
    }
    return without_prefix(name);
  }

  template <class T>
  T choose(const Expression& item, Word what, Choices<T> choices) const {
    Words known;
    for (const auto& [name, value] : choices) {
      if (item.is_name() && word_of(item.word) == without_prefix(name)) {
        return value;
      }
      known.emplace_back(name);
    }
    refuse(item.text, fmt::format("{} is not {}; use one of {}", item.text, what, listed(known)));
  }

  void read_entries() {
    if (type_.components.contains("operates_on") || type_.components.contains("meta_funcs")) {
      refuse_lfric(type_.name);
    }
    const Expression& entries = value_of("meta_args");
    if (entries.kind != Expression::Kind::list) {
      refuse(entries.text, "meta_args must be a list, in [ ] or (/ /)");
    }
    for (const Expression& entry : entries.operands) {
      require_constructor(entry);
      kernel_.parameters.push_back(api_ == Api::gocean ? grid_parameter(entry)
                                                       : mesh_parameter(entry));
      kernel_.parameters.back().entry = entry.text;
    }
    const Variable& declared = type_.components.at("meta_args");
    const std::string shape = without_blanks(declared.shape);
    if (shape.size() > 2 && is_digit(shape[1]) &&
        shape != fmt::format("({})", entries.operands.size())) {
      refuse(declared.name, fmt::format("meta_args has the size {}, but lists {} entries", shape,
                                        entries.operands.size()));
    }
  }

  [[noreturn]] void refuse_lfric(Word at) const {
    refuse(at, "the form is LFRic's, and that API is not supported; only gocean and dynamo0.1 are");
  }

  void require_constructor(const Expression& entry) const {
    const Word name = word_of(entry.applied_name());
    if (name == "arg_type" && !entry.arguments().empty() &&
        is_one_of(word_of(entry.arguments().front().word),
                  {"field", "operator", "scalar", "real", "integer", "Expr::Multiply"})) {
      refuse_lfric(entry.text);
    }
    if (name != (api_ == Api::gocean ? "arg" : "arg_type")) {
      refuse(entry.text, fmt::format("each entry must be {}(...) for -api {}, and one is {}",
                                     api_ == Api::gocean ? "go_arg" : "arg_type",
                                     api_ == Api::gocean ? "gocean" : "dynamo0.1", entry.text));
    }
    if (entry.arguments().size() < 2) {
      refuse(entry.text, fmt::format("{} needs an access and a type", entry.text));
    }
  }

  // GOcean.

  [[nodiscard]] Parameter grid_parameter(const Expression& entry) const {
    const auto items = entry.arguments();
    Parameter made;
    made.declared = choose<Use>(items[0], "an access",
                                {{"go_read", Use::read},
                                 {"go_write", Use::write},
                                 {"go_readwrite", Use::update},
                                 {"go_inc", Use::update}});
    const Word type = word_of(items[1].word);
    if (type.starts_with("grid_")) {
      made.kind = Parameter::Kind::property;
      made.property = std::ranges::find(properties, type.substr(5), &Property::name);
      if (made.property == properties.end()) {
        refuse(entry.text, fmt::format("{} is not a property of the grid", items[1].text));
      }
      if (made.declared != Use::read || items.size() > 3) {
        refuse(entry.text,
               fmt::format("{} must be go_arg(go_read, {})", entry.text, items[1].text));
      }
      return made;
    }
    using enum Parameter::Kind;
    made.kind = type == "r" ? real
                            : choose<Parameter::Kind>(items[1], "a type",
                                                      {{"go_cu", field},
                                                       {"go_cv", field},
                                                       {"go_ct", field},
                                                       {"go_cf", field},
                                                       {"go_every", field},
                                                       {"go_r_scalar", real},
                                                       {"go_i_scalar", integer}});
    made.space = type;
    if (items.size() != 3 && (made.is_field() || items.size() > 3)) {
      refuse(entry.text, fmt::format("{} needs an access, a type and a stencil", entry.text));
    }
    if (items.size() == 3) {
      read_stencil(items[2], made);
    }
    return made;
  }

  void read_stencil(const Expression& item, Parameter& parameter) const {
    if (item.is_name() && word_of(item.word) == "pointwise") {
      return;
    }
    const std::string advice = fmt::format(
        "{} is not a stencil; use go_pointwise, or three rows of three digits as in "
        "go_stencil(010,111,010)",
        item.text);
    if (word_of(item.applied_name()) != "stencil" || item.arguments().size() != 3) {
      refuse(item.text, advice);
    }
    auto* depth = parameter.stencil.begin();
    for (const Expression& row : item.arguments()) {
      if (row.text.size() != 3 || !std::ranges::all_of(row.text, is_digit)) {
        refuse(item.text, advice);
      }
      depth = std::ranges::transform(row.text, depth, [](char digit) { return digit - '0'; }).out;
    }
    parameter.stencil[4] = 0;
    if (parameter.stencil != std::array<int, 9>{} &&
        (parameter.declared != Use::read || !parameter.is_field())) {
      refuse(item.text, "only a field that is go_read may have a stencil");
    }
  }

  void read_grid_items() {
    const Expression& over = value_of("iterates_over");
    if (word_of(over.word) != "dofs") {
      kernel_.region = choose<Region>(over, "something to iterate over",
                                      {{"go_internal_pts", Region::internal},
                                       {"go_external_pts", Region::external},
                                       {"go_all_pts", Region::whole}});
    }
    if (type_.components.contains("index_offset")) {
      kernel_.offset =
          choose<Word>(value_of("index_offset"), "an offset",
                       {{"go_offset_ne", "ne"}, {"go_offset_sw", "sw"}, {"go_offset_any", "any"}});
    }
  }

  void sign_for_grid() {
    kernel_.signature = {{Dummy::Kind::i}, {Dummy::Kind::j}};
    for (std::size_t at = 0; at < kernel_.parameters.size(); ++at) {
      kernel_.signature.push_back({Dummy::Kind::parameter, at});
    }
  }

  // GungHo.

  [[nodiscard]] Parameter mesh_parameter(const Expression& entry) const {
    const auto items = entry.arguments();
    Parameter made;
    made.declared = choose<Use>(items[0], "an access",
                                {{"gh_read", Use::read},
                                 {"gh_write", Use::write},
                                 {"gh_rw", Use::update},
                                 {"gh_inc", Use::increment},
                                 {"gh_sum", Use::sum}});
    made.space = choose<Word>(items[1], "a function space or a scalar",
                              {{"v0", "v0"},
                               {"v1", "v1"},
                               {"v2", "v2"},
                               {"v3", "v3"},
                               {"v2v", "v2v"},
                               {"vtheta", "vtheta"},
                               {"any_space", "any_space"},
                               {"r_scalar", "real"},
                               {"i_scalar", "integer"}});
    if (made.space == "real" || made.space == "integer") {
      made.kind = made.space == "real" ? Parameter::Kind::real : Parameter::Kind::integer;
    }
    if (made.declared == Use::sum && made.kind != Parameter::Kind::real) {
      refuse(entry.text, "only an r_scalar can be gh_sum");
    }
    if (items.size() > 2) {
      choose<bool>(items[2], "a stencil", {{"fe", true}, {"pointwise", true}});
    }
    made.needs_basis = flag(items, 3);
    made.needs_diff_basis = flag(items, 4);
    made.needs_quadrature = flag(items, 5);
    if (items.size() > 7 || flag(items, 6)) {
      refuse(entry.text, "there are three flags: the basis, its derivative, and the quadrature");
    }
    return made;
  }

  [[nodiscard]] bool flag(std::span<const Expression> items, std::size_t at) const {
    if (at < items.size() && !is_one_of(items[at].text, {".true.", ".false."})) {
      refuse(items[at].text, fmt::format("{} must be .true. or .false.", items[at].text));
    }
    return at < items.size() && items[at].text == ".true.";
  }

  void read_mesh_items() {
    kernel_.region = choose<Region>(value_of("iterates_over"), "something to iterate over",
                                    {{"cells", Region::cells}, {"dofs", Region::dofs}});
    for (const Parameter& each : kernel_.parameters) {
      const bool needs_element = each.needs_basis || each.needs_diff_basis || each.needs_quadrature;
      if (needs_element && (!each.is_field() || kernel_.region != Region::cells)) {
        refuse(each.entry, "only a field of a kernel over cells has a basis or a quadrature");
      }
    }
    if (std::ranges::count_if(kernel_.parameters, &Parameter::needs_quadrature) > 1) {
      refuse(type_.name, "more than one entry asks for the quadrature");
    }
  }

  void sign_for_mesh() {
    using enum Dummy::Kind;
    const bool is_of_cells = kernel_.region == Region::cells;
    const auto add_if = [this](bool is_wanted, Dummy::Kind kind, std::size_t at) {
      if (is_wanted) {
        kernel_.signature.push_back({kind, at});
      }
    };
    add_if(is_of_cells, layers, 0);
    for (std::size_t at = 0; at < kernel_.parameters.size(); ++at) {
      const Parameter& each = kernel_.parameters[at];
      const bool has_new_space = is_of_cells && each.is_field() && kernel_.map_of(at) == at;
      add_if(has_new_space, ndf, at);
      add_if(has_new_space, map, at);
      add_if(each.needs_basis, basis, at);
      add_if(each.needs_diff_basis, diff_basis, at);
      add_if(true, parameter, at);
    }
    for (std::size_t at = 0; at < kernel_.parameters.size(); ++at) {
      add_if(kernel_.parameters[at].needs_quadrature, quadrature, at);
    }
  }

  // The subroutine.

  void find_code(Modules& modules) {
    auto binding = std::ranges::find(type_.bindings, "code", &std::pair<Word, Word>::first);
    binding = type_.bindings.size() == 1 ? type_.bindings.begin() : binding;
    if (binding == type_.bindings.end()) {
      refuse(type_.name, "there is no subroutine; add `procedure, nopass :: code => NAME`");
    }
    const Word name = binding->second;
    const std::optional<Meaning> found = modules.look_up(module_, name).meaning;
    if (!found || found->procedure == nullptr || !found->procedure->result.empty()) {
      refuse(name, fmt::format("{} is not a subroutine of the module {}", name, module_.name));
    }
    if (!found->owner->is_public(found->name)) {
      refuse(name, fmt::format("the subroutine {} is private, so the layer cannot call it", name));
    }
    kernel_.code = found->procedure;
  }

  void require_signature() const {
    const Scope& code = *kernel_.code;
    if (code.dummies.size() == kernel_.signature.size()) {
      return;
    }
    constexpr std::array kinds{"i", "j", "", "nlayers", "ndf", "map", "basis", "diff_basis", "gq"};
    constexpr std::array parameter_kinds{"field", "real", "integer", "grid property"};
    Words expected;
    for (const Dummy& dummy : kernel_.signature) {
      const Parameter::Kind kind = kernel_.parameters[dummy.parameter].kind;
      expected.emplace_back(dummy.kind == Dummy::Kind::parameter
                                ? parameter_kinds.at(static_cast<std::size_t>(kind))
                                : kinds.at(static_cast<std::size_t>(dummy.kind)));
    }
    throw Fault(
        code, code.header,
        fmt::format("{} has {} arguments, but the metadata of {} gives it {}: {}", code.name,
                    code.dummies.size(), type_.name, expected.size(), listed(expected)));
  }

  const Scope& module_;
  const DerivedType& type_;
  const Api api_;
  Kernel kernel_;
};

}  // namespace

bool Parameter::is_continuous() const { return is_one_of(space, {"v0", "v1", "v2", "any_space"}); }

std::size_t Kernel::map_of(std::size_t parameter) const {
  const auto first = std::ranges::find(parameters, parameters[parameter].space, &Parameter::space);
  return static_cast<std::size_t>(first - parameters.begin());
}

Kernel read_metadata(const Meaning& type, Api api, Modules& modules) {
  return MetadataReader(type, api).read(modules);
}

}  // namespace heddle::psy
