#include "run/results.hpp"

#include <unistd.h>

#include <algorithm>
#include <set>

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
  const bool is_input = plan.values[value].origin == Plan::Origin::input;
  const fs::path home =
      is_input ? fs::path(plan.texts[value]) : folder.value(plan.values[value].identity);
  const bool is_exported = !is_input && datum.application->kind == Kind::own;
  const std::string given_name = is_exported ? home / workflow::exported_name : home;
  for (const fs::path& file : workflow::files_of(home)) {
    if (!file.native().starts_with(given_name)) {
      throw std::runtime_error(
          fmt::format("the type of {} has exported {}, whose name must start with {}", datum.name,
                      file.native(), given_name));
    }
    const fs::path named = target.native() + file.native().substr(given_name.size());
    fs::create_directories(named.parent_path());
    put(file, named, !is_input, folder);
  }
}

/// They would pass for this run's.
void warn_of_earlier_elements(const std::set<std::string>& names, const Folder& folder) {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder.root)) {
    const std::string name = entry.path().filename();
    const std::string start = name.substr(0, name.find('[') + 1);
    const auto sibling = names.lower_bound(start);
    if (!start.empty() && name.ends_with("].npy") && !names.contains(name) &&
        sibling != names.end() && sibling->starts_with(start)) {
      fmt::print(stderr, "heddle: warning: {}, and perhaps more, is from an earlier run\n",
                 entry.path().native());
      return;
    }
  }
}

}  // namespace

void publish(const Graph& graph, const Lineage& lineage, const Plan& plan, const Folder& folder) {
  std::string lines;
  std::set<std::string> files;
  for (const Index value : lineage.results) {
    const Graph::Datum& datum = graph.data[lineage.sources[value].datum];
    if (is_scalar(lineage.sources[value].kind)) {
      lines += fmt::format("{} = {}\n", datum.name, plan.texts[value]);
    } else {
      put_value(datum, plan, value, folder);
      files.insert(file_name_for(datum));
    }
  }
  warn_of_earlier_elements(files, folder);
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
