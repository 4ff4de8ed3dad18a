// The process's named tasks, and the forms in which it calls them.
#pragma once

#include <heddle/detail/named_record.hpp>
#include <string>
#include <vector>

namespace heddle::devices {

/// What can travel between ranks, in an order that depends on no address. An entry's number is its
/// position here, from 1.
struct Catalogue {
  std::vector<const detail::named_task*> tasks;
  std::vector<const detail::remote_form*> forms;

  // For ranks to compare.
  std::vector<std::string> task_titles;
  std::vector<std::string> signatures;
};

/// Numbers what exists now. Whatever is constructed later stays on its node.
Catalogue number_named_tasks();

}  // namespace heddle::devices
