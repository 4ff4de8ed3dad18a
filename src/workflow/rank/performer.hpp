#pragma once

#include <heddle/detail/flow.h>

#include <map>
#include <vector>

#include "workflow/rank/capture.hpp"
#include "workflow/rank/store.hpp"
#include "workflow/rank/warden.hpp"
#include "xmp/guest.hpp"

namespace heddle::workflow {

/// Carries out this rank's part of a task or a save. Only the main thread uses it.
class Performer {
 public:
  /// The grid has all the ranks.
  Performer(const Setup& setup, Folder folder, node_grid pool, Buffers& buffers, Warden& warden);

  /// A task that fails ends the process.
  [[nodiscard]] Report perform(Assignment& assignment);

 private:
  struct Library {
    const heddle_flow_component* component = nullptr;
    xmp::Directives directives;
  };

  [[nodiscard]] const Library& library_for(Index routine);
  [[nodiscard]] MPI_Comm communicator_for(const Order& order);
  void compute(Assignment& assignment, Report& report);
  void call(const Assignment& assignment, MPI_Comm gang, heddle_flow_argument* slots);
  void save(const Assignment& assignment, Report& report);

  const Setup& setup_;
  const Folder folder_;
  const node_grid pool_;
  Buffers& buffers_;
  Warden& warden_;
  Capture capture_;
  const fs::path working_folder_ = fs::current_path();  // A component may change it.
  std::map<Index, Library> libraries_;
  std::map<std::vector<int>, MPI_Comm> gangs_;
};

}  // namespace heddle::workflow
