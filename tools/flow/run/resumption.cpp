#include "run/resumption.hpp"

#include <algorithm>
#include <set>

namespace heddle::flow {

Resumption::Resumption(const Graph& graph, const Lineage& lineage, const Components& components,
                       const Journal& journal, const Folder& folder)
    : graph_(graph),
      lineage_(lineage),
      components_(components),
      journal_(journal),
      folder_(folder),
      reasons_(graph.calls.size()),
      is_verified_(lineage.sources.size()) {
  std::vector<std::pair<Index, Index>> reading;
  for (Index task = 0; task < reasons_.size(); ++task) {
    schedule(task, {own_cause(task)});
    for (const Plan::Use& use : lineage.plan.uses[task]) {
      if (use.read != none && reasons_[task].cause == Cause::finished) {
        reading.emplace_back(use.read, task);
      }
    }
  }
  const Lists<Index> readers = grouped(reading, lineage.sources.size());
  std::size_t next = 0;
  const auto spread = [&] {
    for (; next < left_.size(); ++next) {
      for (const auto [datum, read, written] : lineage.plan.uses[left_[next]]) {
        require(read);
        for (const Index reader : written != none ? readers[written] : std::span<const Index>()) {
          schedule(reader, {Cause::follows, written});
        }
      }
    }
  };
  spread();
  std::ranges::for_each(lineage.results, [this](Index value) { require(value); });
  spread();
}

Resumption::Cause Resumption::own_cause(Index task) const {
  const Plan::Task& own = lineage_.plan.tasks[task];
  const auto end = journal_.ends.find(own.identity);
  if (end == journal_.ends.end()) {
    return journal_.starts.contains(own.identity) ? Cause::was_running : Cause::is_new;
  }
  const std::string& name = graph_.calls[task].statement->callee;
  const Journal::Component& now = components_.at(name);
  const auto then = journal_.components.find(name);
  // On other ranks another implementation may be chosen, and the first one's results still count.
  if (then == journal_.components.end() || then->second.text != now.text ||
      then->second.included != now.included) {
    return Cause::component;
  }
  return end->second.arguments == own.arguments ? Cause::finished : Cause::arguments;
}

void Resumption::schedule(Index task, Reason reason) {
  if (reasons_[task].cause == Cause::finished && reason.cause != Cause::finished) {
    reasons_[task] = reason;
    left_.push_back(task);
  }
}

void Resumption::require(Index value) {
  if (value == none || is_verified_[value]) {
    return;
  }
  const auto [task, datum, kind] = lineage_.sources[value];
  if (task == none || is_scalar(kind) || reasons_[task].cause != Cause::finished) {
    return;
  }
  const auto saved = journal_.saved.find(lineage_.plan.values[value].identity);
  if (saved == journal_.saved.end() || !fs::exists(folder_.value(saved->first))) {
    schedule(task, {Cause::lost, value});
  } else if (workflow::digest_of_value(folder_.value(saved->first)) != saved->second) {
    schedule(task, {Cause::damaged, value});
  } else {
    is_verified_[value] = true;
  }
}

std::string Resumption::explain(Reason reason) const {
  const std::string name =
      reason.value != none ? graph_.data[lineage_.sources[reason.value].datum].name : "";
  switch (reason.cause) {
    case Cause::was_running:
      return "it had not finished";
    case Cause::component:
      return "its component has changed";
    case Cause::arguments:
      return "an input of it has changed";
    case Cause::lost:
      return fmt::format("its {} is needed, and is in no checkpoint", name);
    case Cause::damaged:
      return fmt::format("the saved copy of its {} has been changed", name);
    default:
      return fmt::format("the {} that it read is computed again", name);
  }
}

std::vector<std::string> Resumption::explanations() const {
  std::vector<std::string> lines;
  for (Index task = 0; task < reasons_.size(); ++task) {
    if (reasons_[task].cause > Cause::is_new) {
      lines.push_back(
          fmt::format("{} runs again: {}", graph_.describe(task), explain(reasons_[task])));
    }
  }
  return lines;
}

Plan Resumption::plan() const {
  Plan plan = lineage_.plan;
  for (Plan::Step& step : plan.steps) {
    step.task =
        step.task != none && reasons_[step.task].cause != Cause::finished ? step.task : none;
  }
  for (const Index task : left_) {
    for (const Plan::Use& use : plan.uses[task]) {
      if (use.read != none) {
        ++plan.values[use.read].readers;
      }
    }
  }
  for (Index task = 0; task < reasons_.size(); ++task) {
    if (reasons_[task].cause != Cause::finished) {
      continue;
    }
    std::size_t scalars = 0;
    for (const Plan::Use& use : plan.uses[task]) {
      if (use.written != none && is_scalar(lineage_.sources[use.written].kind)) {
        plan.texts[use.written] = journal_.ends.at(plan.tasks[task].identity).scalars.at(scalars++);
      } else if (use.written != none && is_verified_[use.written]) {
        plan.values[use.written].origin = Plan::Origin::saved;
      }
    }
  }
  return plan;
}

void Resumption::rewrite_journal(const Plan& plan) const {
  const fs::path draft = folder_.journal().concat(".partial");
  fs::remove(draft);
  workflow::JournalWriter writer(draft);
  for (const auto& [name, component] : components_) {
    writer.add(name, component);
  }
  for (Index task = 0; task < reasons_.size(); ++task) {
    if (reasons_[task].cause == Cause::finished) {
      writer.add(plan.tasks[task].identity, journal_.ends.at(plan.tasks[task].identity));
    }
  }
  for (const Plan::Value& value : plan.values) {
    if (value.origin == Plan::Origin::saved) {
      writer.add_saved(value.identity, journal_.saved.at(value.identity));
    }
  }
  if (const std::error_code fault = journal_.ends.empty() ? writer.flush() : writer.sync()) {
    fs::remove(draft);
    throw std::system_error(fault, "cannot write " + folder_.journal().native());
  }
  fs::rename(draft, folder_.journal());
}

void Resumption::remove_other_files(const Plan& plan) const {
  std::set<fs::path> kept;
  for (const Plan::Value& value : plan.values) {
    if (value.origin == Plan::Origin::saved) {
      kept.insert(folder_.value(value.identity));
    }
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_.data())) {
    if (!kept.contains(entry.path())) {
      fs::remove_all(entry.path());
    }
  }
}

}  // namespace heddle::flow
