#include "catalogue.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <set>

#include "text.hpp"

namespace heddle::report {
namespace {

using trace::Construct;
using trace::Event;

/// A site with more labels than this is taken to number its tasks.
constexpr std::size_t most_kinds_of_site = 16;

std::string without_numbers(std::string_view label) {
  std::string kept;
  for (const char letter : label) {
    if (std::isdigit(static_cast<unsigned char>(letter)) == 0) {
      kept += letter;
    } else if (!kept.ends_with('#')) {
      kept += '#';
    }
  }
  return kept;
}

bool has_few_patterns(const std::unordered_map<std::string_view, Id>& names) {
  std::set<std::string> patterns;
  return std::ranges::all_of(names, [&](const auto& name) {
    patterns.insert(without_numbers(name.first));
    return patterns.size() <= most_kinds_of_site;
  });
}

Category category_of(Construct construct) noexcept {
  if (construct == Construct::loop || construct == Construct::region) {
    return construct == Construct::loop ? Category::loop : Category::region;
  }
  return Category::task;
}

}  // namespace

Catalogue::Catalogue(Cursor* process, Run& run) {
  while (process != nullptr && process->advance()) {
    read(*process, run);
  }
  // A run that did not end has not named its sites, but its files may still be there.
  platform::Symbols symbols;
  for (Site& site : sites_) {
    if (site.source.symbol.empty()) {
      site.source = symbols.name(site.code, site.caller);
    }
  }
}

void Catalogue::read(Cursor& event, Run& run) {
  if (run.is_partial) {
    run.length = event.time();
  }
  switch (event.event()) {
    case Event::run:
      pool_size_ = std::max(event.field_below(0, most_processors), 1U);
      run.cores = std::max(event.field_below(1, most_processors), 1U);
      run.command = as_unicode(event.text(0));
      break;
    case Event::site:
      sites_.push_back({.construct = static_cast<Construct>(event.field_below(0, 4)),
                        .named_task = as_unicode(event.text(0)),
                        .code = {std::string(event.text(1)), event.field(1), event.field(2)},
                        .caller = {std::string(event.text(2)), event.field(3), event.field(4)}});
      break;
    case Event::source:
      sites_[event.field_below(0, sites_.size())].source = {
          .symbol = std::string(event.text(0)),
          .source = {.file = std::string(event.text(1)),
                     .line = static_cast<int>(event.field_below(1, std::size_t{1} << 31U))}};
      break;
    case Event::device:
      add_device(event, run);
      break;
    case Event::finish:
      run.is_partial = false;
      run.length = static_cast<Nanoseconds>(
          std::min(event.field(0), static_cast<std::uint64_t>(event.time())));
      break;
    case Event::alive:
      break;
    default:
      event.reject("a thread's event is in the process's stream");
  }
}

void Catalogue::add_device(Cursor& event, Run& run) {
  const Device device{.name = as_unicode(event.text(0)),
                      .rank = event.field_below(0, std::size_t{1} << 31U),
                      .resource = static_cast<trace::Resource>(event.field_below(1, 3))};
  run.ranks = std::max(run.ranks, device.rank + 1);
  run.remote_executors += device.rank > 0 && device.resource != trace::Resource::link ? 1 : 0;
  devices_.push_back(device);
}

Id Catalogue::name(Id site, std::string_view label) {
  const auto [entry, is_new] = sites_[site].names.try_emplace(label, static_cast<Id>(uses_.size()));
  if (is_new) {
    uses_.push_back({.site = site, .label = label});
  }
  return entry->second;
}

Id Catalogue::relabel(Id other, std::string_view label) {
  return uses_[other].site != none ? name(uses_[other].site, label) : other;
}

void Catalogue::sort_into_kinds(Run& run) {
  run.kinds = {{.category = Category::program, .name = "the program's own code"},
               {.category = Category::join, .name = "join"},
               {.name = "a task whose creation is not in the trace"}};
  run.names.resize(uses_.size());
  for (Id name = 0; name <= unknown_name; ++name) {
    run.names[name].kind = name;
  }
  std::map<std::string, Id> known;
  for (const Site& site : sites_) {
    add_kinds(site, run, known);
  }
  for (Id name = 0; name < uses_.size(); ++name) {
    run.kinds[run.names[name].kind].count += uses_[name].count;
  }
}

/// The compiler may have made several copies of one line, so kinds go by name and place.
void Catalogue::add_kinds(const Site& site, Run& run, std::map<std::string, Id>& known) const {
  const bool has_many = site.names.size() > most_kinds_of_site;
  const bool goes_by_label = !has_many || has_few_patterns(site.names);
  const auto& [symbol, source] = site.source;
  std::map<std::string, Id> own;
  for (const auto& [label, name] : site.names) {
    std::string title = has_many ? without_numbers(label) : std::string(label);
    if (title.empty() || !goes_by_label) {
      title = site.named_task.empty() ? symbol : site.named_task;
    } else if (site.construct == Construct::region) {
      title += " in " + symbol;
    }
    const auto [entry, is_new] = own.try_emplace(title);
    if (is_new) {
      const std::string key = fmt::format("{}\n{}\n{}", title, source.file, source.line);
      entry->second = known.try_emplace(key, static_cast<Id>(run.kinds.size())).first->second;
    }
    if (entry->second == run.kinds.size()) {
      run.kinds.push_back({.category = category_of(site.construct),
                           .name = as_unicode(title),
                           .file = as_unicode(source.file),
                           .line = source.line,
                           .named_task = site.named_task});
    }
    run.names[name] = {.kind = entry->second, .label = has_many ? as_unicode(label) : ""};
  }
}

}  // namespace heddle::report
