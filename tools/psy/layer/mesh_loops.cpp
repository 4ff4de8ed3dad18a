// The loops of a GungHo invoke.
#include <fmt/args.h>

#include "layer/routine.hpp"

namespace heddle::psy {
namespace {

using schedules::Loop;

/// One loop, with what comes before and after it.
class MeshLoop {
 public:
  MeshLoop(InvokeRoutine& routine, const Loop& loop)
      : routine_(routine),
        layer_(routine.layer),
        code_(routine.body),
        loop_(loop),
        region_(routine.invoke.calls[loop.calls.front()].kernel->region),
        lead_(routine.values[routine.invoke.calls[loop.calls.front()].lead()]),
        shares_dofs_(schedules::writes_shared_dofs(routine.plan.schedule.algorithm(), loop)) {}

  void write() {
    if (layer_.is_distributed || has_several_fields()) {
      write_checks();
    }
    if (layer_.is_distributed) {
      write_exchanges();
    }
    if (region_ != Region::once) {
      prepare_items();
    }
    for (const std::size_t call : loop_.calls) {
      write_kernel(call);
    }
    const std::size_t depth = region_ == Region::once ? 0 : open_loops();
    code_.append(inner_);
    code_.close(depth);
    code_.append(after_);
    for (const std::string& field : layer_.is_distributed ? changed_ : std::set<std::string>()) {
      code_.line("call {}%set_dirty()", field);
    }
  }

 private:
  const std::string& integer(Word wish) { return routine_.local("integer", wish); }

  /// The first field's variables have plain names, as in a hand-written layer.
  const std::string& local_of(std::size_t datum, Word type, Word wish, Word shape = {}) {
    const bool is_first = datum == routine_.invoke.calls.front().data.front();
    return routine_.local(
        type, is_first ? std::string(wish) : fmt::format("{}_{}", wish, routine_.values[datum]),
        shape, datum);
  }

  /// It writes the line unless this loop has it already.
  void once(Code& code, std::string line) {
    if (written_.insert(line).second) {
      code.line_at(0, std::move(line));
    }
  }

  void for_each_field(const auto& visit) {
    for (const std::size_t number : loop_.calls) {
      const KernelCall& call = routine_.invoke.calls[number];
      for (std::size_t at = 0; at < call.data.size(); ++at) {
        if (call.kernel->parameters[at].is_field()) {
          visit(call, at, routine_.values[call.data[at]]);
        }
      }
    }
  }

  [[nodiscard]] bool has_several_fields() {
    bool found = false;
    for_each_field([&](auto&, auto, const std::string& field) { found |= field != lead_; });
    return found;
  }

  void write_checks() {
    for_each_field([&](const KernelCall& call, std::size_t at, const std::string& field) {
      const Kernel& kernel = *call.kernel;
      const std::string& space = kernel.parameters[at].space;
      const std::size_t first = region_ == Region::dofs ? kernel.lead : kernel.map_of(at);
      const std::string what = fmt::format("\"{} in {}\"", field, kernel.name);
      if (call.data[first] != call.data[at]) {
        once(code_, fmt::format("call {}%require_space_of({}, {})", field,
                                routine_.values[call.data[first]], what));
      } else if (field != lead_ && region_ == Region::cells) {
        once(code_, fmt::format("call {}%require_mesh_of({}, {})", field, lead_, what));
      }
      if (!is_one_of(space, {"", "any_space"}) && (first == at || region_ == Region::dofs)) {
        once(code_, fmt::format("call {}%require_space({}, {})", field, layer_.need(space), what));
      }
    });
  }

  /// A rank runs every cell that adds to its own dofs, which takes in a ring of others' cells.
  void write_exchanges() {
    for_each_field([&](const KernelCall& call, std::size_t at, const std::string& field) {
      const Parameter& parameter = call.kernel->parameters[at];
      const bool reads = parameter.how == Use::read || parameter.how == Use::update;
      if (region_ == Region::cells && reads && (shares_dofs_ || parameter.is_continuous())) {
        routine_.change(field);
        once(code_, fmt::format("if ({0}%is_dirty({1})) call {0}%halo_exchange({1})", field,
                                shares_dofs_ ? 1 : 0));
      }
      if (parameter.how != Use::read) {
        changed_.insert(field);
      }
    });
  }

  [[nodiscard]] bool follows_route() const {
    return shares_dofs_ && (layer_.is_distributed || loop_.is_coloured);
  }

  void prepare_items() {
    const bool is_of_cells = region_ == Region::cells;
    const Word items = is_of_cells ? "cells" : "dofs";
    item_ = integer(is_of_cells ? "cell" : "df");
    owned_ = layer_.is_distributed
                 ? fmt::format("{}%get_owned_{}()", lead_, items)
                 : fmt::format("{}%get_{}()", lead_, is_of_cells ? "ncell" : "ndofs");
    if (follows_route()) {
      route_ = routine_.local(fmt::format("type({}), pointer", layer_.need("route_type")), "route");
      code_.line("{} => {}%get_{}route()", route_, lead_, layer_.is_distributed ? "halo_" : "");
    }
  }

  void write_kernel(std::size_t number) {
    const KernelCall& call = routine_.invoke.calls[number];
    const Kernel& kernel = *call.kernel;
    std::vector<Actual> actuals;
    if (kernel.is_builtin()) {
      fmt::dynamic_format_arg_store<fmt::format_context> arguments;
      for (std::size_t at = 0; at < call.data.size(); ++at) {
        arguments.push_back(value_for(number, at));
      }
      inner_.line_at(0, fmt::vformat(kernel.formula, arguments));
      return;
    }
    actuals.reserve(kernel.signature.size());
    for (const Dummy& dummy : kernel.signature) {
      actuals.push_back({actual_for(number, dummy)});
    }
    if (loop_.wording.is_inlined && kernel.inline_body && call.clash.empty()) {
      write_inlined(inner_, kernel, actuals, routine_.imports);
    } else {
      write_call(inner_, kernel, actuals, routine_.imports);
    }
  }

  std::string value_for(std::size_t number, std::size_t at) {
    const KernelCall& call = routine_.invoke.calls[number];
    const Parameter& parameter = call.kernel->parameters[at];
    const std::string& value = routine_.values[call.data[at]];
    if (parameter.how == Use::sum) {
      return part_of_sum(number, at);
    }
    if (!parameter.is_field()) {
      return value;
    }
    const std::string array = array_of(call.data[at]);
    return region_ == Region::dofs ? fmt::format("{}({})", array, item_) : array;
  }

  /// gfortran 12 cannot take a component to a device.
  std::string array_of(std::size_t datum) {
    const std::string& field = routine_.values[datum];
    if (loop_.place == processor::cpu) {
      return field + "%data";
    }
    const std::string& array = routine_.local(routine_.real_type() + ", pointer, contiguous",
                                              field + "_data", "(:)", datum);
    once(code_, fmt::format("{} => {}%data", array, field));
    return *arrays_.insert(array).first;
  }

  /// Each item's part is kept, and they are added exactly, so no order changes the sum.
  std::string part_of_sum(std::size_t number, std::size_t at) {
    const KernelCall& call = routine_.invoke.calls[number];
    const std::string& total = routine_.values[call.data[at]];
    const std::string& parts =
        routine_.local(routine_.real_type() + ", allocatable", total + "_parts", "(:)",
                       (at * routine_.invoke.calls.size()) + number);
    code_.line("allocate({}({}))", parts,
               follows_route() ? fmt::format("size({}%cells)", route_) : owned_);
    arrays_.insert(parts);
    if (!call.kernel->is_builtin()) {
      inner_.line("{}({}) = 0", parts, item_);
    }
    after_.line("call {}({}, {}{})", layer_.need("add_exactly"), total, parts,
                follows_route() && layer_.is_distributed ? fmt::format("(:{})", owned_) : "");
    return fmt::format("{}({})", parts, item_);
  }

  std::string actual_for(std::size_t number, const Dummy& dummy) {
    const KernelCall& call = routine_.invoke.calls[number];
    const std::size_t datum = call.data[dummy.parameter];
    const std::string& field = routine_.values[datum];
    switch (dummy.kind) {
      case Dummy::Kind::layers:
        once(code_, fmt::format("{} = {}%get_nlayers()", integer("nlayers"), lead_));
        return integer("nlayers");
      case Dummy::Kind::ndf: {
        const std::string& ndf = local_of(datum, "integer", "ndf");
        once(code_, fmt::format("{} = {}%vspace%get_ndf()", ndf, field));
        return ndf;
      }
      case Dummy::Kind::map: {
        const std::string& map = local_of(datum, "integer, pointer", "map", "(:)");
        once(inner_, fmt::format("call {}%vspace%get_cell_dofmap({}, {})", field, item_, map));
        return *privates_.insert(map).first;
      }
      case Dummy::Kind::basis:
        return basis_for(call.kernel->parameters[dummy.parameter], datum, "basis");
      case Dummy::Kind::diff_basis:
        return basis_for(call.kernel->parameters[dummy.parameter], datum, "diff_basis");
      case Dummy::Kind::quadrature:
        return field + "%gaussian_quadrature";
      default:
        return value_for(number, dummy.parameter);
    }
  }

  /// A shared vector may point against a cell's own axis, so each cell has its own signs.
  std::string basis_for(const Parameter& parameter, std::size_t datum, Word table) {
    const std::string& field = routine_.values[datum];
    const std::string& basis =
        local_of(datum, routine_.real_type() + ", pointer",
                 fmt::format("{}_{}", parameter.space, table), "(:,:,:,:,:)");
    if (is_one_of(parameter.space, {"v1", "v2", "any_space"})) {
      once(inner_, fmt::format("call {}%vspace%get_cell_{}({}, {})", field, table, item_, basis));
      privates_.insert(basis);
    } else {
      once(code_, fmt::format("call {}%vspace%get_{}({})", field, table, basis));
    }
    return basis;
  }

  void write_thread_directive() {
    if (loop_.wording.is_threaded) {
      code_.line("!$omp parallel do{}",
                 privates_.empty() ? "" : " private(" + listed(privates_) + ")");
    }
  }

  /// Returns how many it has opened.
  std::size_t open_loops() {
    if (!follows_route()) {
      std::string last = owned_;
      if (loop_.place != processor::cpu) {
        code_.line("{} = {}", last = integer("last"), owned_);
        code_.line("!$acc parallel loop copy({})", listed(arrays_));
      }
      write_thread_directive();
      code_.open("end do", "do {} = 1, {}", item_, last);
      return 1;
    }
    const std::string& at = integer("at");
    if (loop_.is_coloured) {
      const std::string& colour = integer("colour");
      privates_.insert({at, item_});
      code_.open("end do", "do {} = 1, size({}%colours) - 1", colour, route_);
      write_thread_directive();
      code_.open("end do", "do {0} = {1}%colours({2}), {1}%colours({2} + 1) - 1", integer("patch"),
                 route_, colour);
      code_.open("end do", "do {0} = {1}%patches({2}), {1}%patches({2} + 1) - 1", at, route_,
                 integer("patch"));
    } else {
      code_.open("end do", "do {} = 1, size({}%cells)", at, route_);
    }
    code_.line("{} = {}%cells({})", item_, route_, at);
    return loop_.is_coloured ? 3 : 1;
  }

  InvokeRoutine& routine_;
  Layer& layer_;
  Code& code_;
  const Loop& loop_;
  const Region region_;
  const std::string lead_;
  const bool shares_dofs_;

  std::string item_;
  std::string owned_;  // How many items the rank owns.
  std::string route_;
  Code inner_;
  Code after_;
  std::set<std::string> written_;
  std::set<std::string> privates_;
  std::set<std::string> arrays_;
  std::set<std::string> changed_;
};

}  // namespace

void write_mesh_loops(InvokeRoutine& routine) {
  for (const Loop& loop : routine.plan.loops()) {
    routine.introduce(loop);
    MeshLoop(routine, loop).write();
  }
}

}  // namespace heddle::psy
