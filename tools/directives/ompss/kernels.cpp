#include "ompss/kernels.hpp"

#include <algorithm>

#include "ompss/opencl_source.hpp"

namespace heddle::directives::ompss {
namespace {

/// With both marks.
std::vector<Tokens> launches_in(const SourceFile& file) {
  std::vector<Tokens> all;
  const Tokens tokens = file.tokens();
  for (std::size_t at = 1; at < tokens.size(); ++at) {
    if (tokens[at].text == "<<<" && tokens[at - 1].text != "operator") {
      const std::size_t end = at + find_outside_brackets(tokens.subspan(at), {">>>", ";"});
      if (end < tokens.size() && tokens[end].text == ">>>") {
        all.push_back(tokens.subspan(at, end - at + 1));
      }
    }
  }
  return all;
}

/// In the caller's names.
std::string translated(const KernelCall& call, std::string_view expression) {
  const std::vector<Token> written = tokenise(expression);
  std::vector<Token> tokens = written;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const auto parameter = std::ranges::find(call.parameters, written[at].text, &Variable::name);
    if (parameter != call.parameters.end() && is_plain_name(written, at)) {
      tokens[at].text = call.arguments.begin()[parameter - call.parameters.begin()];
    }
  }
  return enclosed(joined(tokens));
}

std::string range_of(const KernelCall& call) {
  const bool counts_groups = call.clauses.has("grid");
  const std::vector<Written> all = call.clauses.list(counts_groups ? "grid" : "ndrange");
  const std::size_t dimensions = (all.size() - 1) / 2;
  if (all.size() % 2 == 0 || dimensions < 1 || dimensions > 3 ||
      all[0].text != std::to_string(dimensions)) {
    all[0].fail(
        "expected the number of dimensions, from 1 to 3, then a global size for each, and then a "
        "local one");
  }
  std::vector<std::string> sizes;
  for (const Written& size : std::span(all).subspan(1)) {
    sizes.push_back("(long)" + translated(call, size.text));
  }
  const auto shared = call.clauses.value("shmem");
  return fmt::format("{{{}, {:d}, {{{}}}, {{{}}}, {}}}", dimensions, counts_groups,
                     fmt::join(std::span(sizes).first(dimensions), ", "),
                     fmt::join(std::span(sizes).last(dimensions), ", "),
                     shared ? "(size_t)" + translated(call, shared->text) : "0");
}

/// A list may not be empty in C, so it ends with an entry that is not counted.
std::string arguments_of(const KernelCall& call, bool is_opencl) {
  std::string list;
  for (std::size_t at = 0; at < call.arguments.size(); ++at) {
    const std::string& name = call.arguments[at];
    const bool is_pointer = call.parameters[at].sort == Variable::Sort::pointer;
    const std::size_t base = is_pointer && is_opencl ? call.bases.number_of(name) : 0;
    if (is_pointer && is_opencl && base == 0) {
      call.clauses.directive->fail(
          {},
          fmt::format(
              "no clause copies what '{}' points to, and an OpenCL kernel can reach nothing else",
              name));
    }
    list += fmt::format("{{(const void*)&{}, sizeof({}), {}}}, ", name, is_pointer ? "void*" : name,
                        base);
  }
  return "{" + list + "{NULL, 0, 0}}";
}

}  // namespace

void hide_launches(SourceFile& file) {
  for (const Tokens launch : launches_in(file)) {
    file.hide_from_parser(span_of(launch));
  }
}

void add_streams(SourceFile& file) {
  for (const Tokens launch : launches_in(file)) {
    const std::size_t count = split_at_commas(launch.subspan(1, launch.size() - 2)).size();
    if (count == 2 || count == 3) {
      file.insert(launch.back().begin,
                  count == 2 ? ", 0, heddle_ompss_stream()" : ", heddle_ompss_stream()");
    }
  }
}

bool is_kernel(const Clauses& clauses) { return clauses.has("ndrange") || clauses.has("grid"); }

Code launch(Context& context, const KernelCall& call) {
  Code code;
  code.add("const struct heddle_ompss_range heddle_range = {};", range_of(call));
  const bool is_opencl = call.clauses.processors().front() == "HEDDLE_OPENCL";
  if (!is_opencl && context.unit.reading.language == Language::cuda) {
    code.add("const struct heddle_ompss_launch heddle_plan = heddle_ompss_plan(&heddle_range);");
    code.add("const dim3 heddle_grid(heddle_plan.grid.x, heddle_plan.grid.y, heddle_plan.grid.z);");
    code.add(
        "const dim3 heddle_block(heddle_plan.block.x, heddle_plan.block.y, heddle_plan.block.z);");
    code.add("if (!heddle_plan.is_empty) {{");
    code.add(
        "{}<<<heddle_grid, heddle_block, heddle_plan.shared_bytes, heddle_ompss_stream()>>>({});",
        call.name, fmt::join(call.arguments, ", "));
    code.close();
    return code;
  }
  code.add("const struct heddle_ompss_argument heddle_arguments[] = {};",
           arguments_of(call, is_opencl));
  if (!is_opencl) {
    code.add("heddle_ompss_launch_cuda((void (*)(void)){}, &heddle_range, heddle_arguments, {});",
             call.name, call.arguments.size());
    return code;
  }
  if (const auto shared = call.clauses.name_of("shmem")) {
    shared->fail("'shmem' is only for CUDA; declare the __local array in the kernel");
  }
  const std::string name =
      call.clauses.has("name") ? unquoted(call.clauses.value("name")->text) : call.name;
  code.add("heddle_ompss_launch_opencl({}, {}, &heddle_range, heddle_arguments, {});",
           embed_kernel(context, call.clauses, name, call.parameters), quoted_for_c(name),
           call.arguments.size());
  return code;
}

}  // namespace heddle::directives::ompss
