#include "run/results.hpp"

#include <unistd.h>

#include <algorithm>

namespace heddle::flow {
namespace {

/// A link costs no space. The journal has the file's digest, so it notices if the user edits it.
void put(const fs::path& from, const fs::path& to, bool may_link, const Folder& folder) {
  if (std::error_code absent; fs::equivalent(from, to, absent)) {
    return;
  }
  const fs::path draft = folder.data() / "result.partial";
  fs::remove(draft);
  if (!may_link || link(from.c_str(), draft.c_str()) != 0) {
    fs::copy_file(from, draft);
  }
  fs::rename(draft, to);
}

void put_value(const Graph::Datum& datum, const Plan& plan, Index value, const Folder& folder) {
  const fs::path target = folder.root / file_name_for(datum);
  if (plan.values[value].origin == Plan::Origin::input) {
    put(plan.texts[value], target, false, folder);
    return;
  }
  for (const fs::path& file : workflow::files_of(folder.value(plan.values[value].identity))) {
    const std::string name = file.filename();
    const std::string added = name.starts_with(workflow::exported_name)
                                  ? name.substr(workflow::exported_name.size())
                                  : "";
    put(file, target.native() + added, true, folder);
  }
}

}  // namespace

void publish(const Graph& graph, const Lineage& lineage, const Plan& plan, const Folder& folder) {
  std::string lines;
  for (const Index value : lineage.results) {
    const Graph::Datum& datum = graph.data[lineage.sources[value].datum];
    if (is_scalar(lineage.sources[value].kind)) {
      lines += fmt::format("{} = {}\n", datum.name, plan.texts[value]);
    } else {
      put_value(datum, plan, value, folder);
    }
  }
  fmt::print("{}", lines);
  if (std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot print the results");
  }
}

void publish_finished(const Graph& graph, const Lineage& lineage, const Plan& plan,
                      const Folder& folder) {
  const auto datum_of = [&](Index value) -> auto& {
    return graph.data[lineage.sources[value].datum];
  };
  const auto is_there = [&](Index value) {
    return fs::exists(folder.root / file_name_for(datum_of(value)));
  };
  if (std::ranges::any_of(lineage.results, is_there)) {
    return;
  }
  for (const Index value : lineage.results) {
    if (plan.values[value].origin == Plan::Origin::saved) {
      put_value(datum_of(value), plan, value, folder);
      fmt::print(stderr, "{} was finished, and is in {}\n", datum_of(value).name,
                 folder.root.native());
    }
  }
}

}  // namespace heddle::flow
