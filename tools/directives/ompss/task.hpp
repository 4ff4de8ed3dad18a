// The code that creates one task.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "ompss/bases.hpp"
#include "ompss/captures.hpp"

namespace heddle::directives::ompss {

class Task {
 public:
  /// Throws Fault. The body's devices are dropped if it cannot reach its data there.
  Task(Context& context, const Clauses& clauses, Body given_body);
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;

  /// What the names of the next task's generated variables end in.
  [[nodiscard]] static std::size_t next_number(const Context& context) {
    return context.sites.size();
  }

  [[nodiscard]] const Bases& bases() const { return *bases_; }
  [[nodiscard]] bool keeps_devices() const { return body_.has_device(); }

  // They go before and after the body, inside a block.
  Code opening;
  Code closing;

 private:
  [[nodiscard]] std::vector<Region> find_regions() const;
  [[nodiscard]] bool runs_in_creator() const;
  [[nodiscard]] bool is_copied(const Region& region) const;
  /// Returns a region that the body cannot follow, if there is one.
  const Region* find_bases(bool for_copies);
  void place();
  [[nodiscard]] std::optional<std::string> reason_to_stay(const Region* unfollowed);
  [[nodiscard]] std::string mode_of(const Region& region) const;
  void add_site();
  void describe();
  void enclose_body();

  Context& context_;
  const Clauses& clauses_;
  Body body_;
  const std::size_t number_;
  const std::string name_;  // Of its variable.
  const std::vector<Region> regions_;
  const Captures captures_;
  std::optional<Bases> bases_;
  bool may_leave_ = false;
  std::optional<std::string> stays_because_;
};

}  // namespace heddle::directives::ompss
