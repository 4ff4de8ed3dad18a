#include "workflow/rank/performer.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <deque>
#include <heddle/error.hpp>

#include "array/files.hpp"
#include "array/grid.hpp"
#include "devices/names.hpp"
#include "files/draft.hpp"
#include "platform/clock.hpp"
#include "platform/errors.hpp"
#include "platform/polling.hpp"
#include "workflow/rank/argument.hpp"
#include "workflow/rank/layouts.hpp"
#include "workflow/rank/mail.hpp"
#include "workflow/rank/recording.hpp"

MPI_Comm heddle_flow_gang;

namespace heddle::workflow {
namespace {

/// The C library's generators are the process's. So that no result depends on what ran here before,
/// each member of each call has a seed of its own.
void seed_generators(Digest task, int member) {
  const auto seed = static_cast<unsigned>(digest_of(static_cast<std::uint64_t>(member), task));
  srandom(seed);
  srand48(seed);
}

/// The gang's next task gets the same communicator, and would take these for its own.
void discard_unreceived_messages(MPI_Comm gang, const Warden& warden) {
  MPI_Request meeting = MPI_REQUEST_NULL;
  MPI_Ibarrier(gang, &meeting);
  platform::poll_until({.spin = std::chrono::milliseconds(1)}, [&] {
    int have_met = 0;
    MPI_Test(&meeting, &have_met, MPI_STATUS_IGNORE);
    return have_met != 0;
  });
  bool has_any = false;
  while (receive_any(gang, MPI_ANY_TAG)) {
    has_any = true;
  }
  if (has_any) {
    warden.warn("has left MPI messages unreceived, which are dropped");
  }
}

}  // namespace

Performer::Performer(const Setup& setup, Folder folder, node_grid pool, Buffers& buffers,
                     Warden& warden)
    : setup_(setup),
      folder_(std::move(folder)),
      pool_(std::move(pool)),
      buffers_(buffers),
      warden_(warden) {}

Report Performer::perform(Assignment& assignment) {
  const Order& order = assignment.order;
  Report report{.rank = pool_.node()};
  if (order.verb == Order::Verb::save) {
    save(assignment, report);
    return report;
  }
  warden_.begin(order.subject, assignment.member, 0);
  capture_.begin(folder_.log(order.label, assignment.member));
  try {
    compute(assignment, report);
  } catch (...) {
    capture_.end();
    warden_.fail("failed: " + platform::cause_of(std::current_exception()));
  }
  capture_.end();
  warden_.end();
  return report;
}

const Performer::Library& Performer::library_for(Index routine) {
  Library& library = libraries_[routine];
  if (library.component == nullptr) {
    devices::release_task_names();  // Components are separate programs, which meet only by chance.
    void* const handle = dlopen(setup_.routines[routine].library.c_str(), RTLD_NOW | RTLD_LOCAL);
    void* const found = handle != nullptr ? dlsym(handle, "heddle_flow_this_component") : nullptr;
    if (found == nullptr) {
      throw error(dlerror());
    }
    library = {static_cast<const heddle_flow_component*>(found), xmp::take_directives()};
  }
  return library;
}

/// A rank is in one gang at a time, so their making cannot cross.
MPI_Comm Performer::communicator_for(const Order& order) {
  if (const auto found = gangs_.find(order.gang); found != gangs_.end()) {
    return found->second;
  }
  MPI_Group all = MPI_GROUP_NULL;
  MPI_Group members = MPI_GROUP_NULL;
  MPI_Comm made = MPI_COMM_NULL;
  MPI_Comm_group(MPI_COMM_WORLD, &all);
  MPI_Group_incl(all, static_cast<int>(order.gang.size()), order.gang.data(), &members);
  MPI_Comm_create_group(MPI_COMM_WORLD, members, 0, &made);
  MPI_Group_free(&members);
  MPI_Group_free(&all);
  if (order.is_gang_kept) {
    gangs_[order.gang] = made;
  }
  return made;
}

void Performer::compute(Assignment& assignment, Report& report) {
  const Order& order = assignment.order;
  const Routine& routine = setup_.routines[order.routine];
  MPI_Comm gang = heddle_flow_gang = communicator_for(order);
  arrays::set_world(gang);
  // The limit also covers the user's code that loads a library, and that loads or stores a value.
  warden_.begin(order.subject, assignment.member, routine.time_limit);
  const heddle_flow_component& component = *library_for(order.routine).component;
  std::vector<heddle_flow_argument> slots(order.operands.size());
  std::deque<Argument> arguments;
  for (std::size_t at = 0; at < slots.size(); ++at) {
    const Parameter& parameter = routine.parameters[at];
    std::optional<layout> spread;
    if (parameter.shape != none) {
      spread = layout_on(pool_, order.gang, setup_.shapes[parameter.shape]);
    }
    arguments.emplace_back(parameter, order.operands[at], spread, assignment.memory[at])
        .load(slots[at], component.types[at], buffers_);
  }
  const platform::Instant start = platform::Clock::now();
  call(assignment, gang, slots.data());
  report.computing = std::chrono::nanoseconds(platform::Clock::now() - start).count();
  warden_.begin(order.subject, assignment.member,
                0);  // If another member hangs, its log is wanted.
  discard_unreceived_messages(gang, warden_);
  warden_.begin(order.subject, assignment.member, routine.time_limit);
  for (std::size_t at = 0; at < slots.size(); ++at) {
    arguments[at].store(slots[at], assignment.member, gang, report);
  }
  if (!order.is_gang_kept) {
    MPI_Comm_free(&gang);
  }
}

void Performer::call(const Assignment& assignment, MPI_Comm gang, heddle_flow_argument* slots) {
  const Routine& routine = setup_.routines[assignment.order.routine];
  const Library& library = library_for(assignment.order.routine);
  seed_generators(assignment.order.seed, assignment.member);
  if (routine.is_xmp) {
    xmp::Loans loans;
    for (std::size_t at = 0; at < routine.parameters.size(); ++at) {
      if (routine.parameters[at].shape != none) {
        loans[routine.parameters[at].name] = assignment.memory[at];
      }
    }
    xmp::start_guest(gang, library.directives, std::move(loans));
  }
  const RecordedCall recorded(assignment.order.seed);
  library.component->run(slots);
  if (routine.is_xmp) {
    xmp::finish_guest();
  }
  fs::current_path(working_folder_);
}

void Performer::save(const Assignment& assignment, Report& report) try {
  const Order& order = assignment.order;
  const fs::path file = order.operands.front().target_file;
  if (const arrays::Bytes& memory = assignment.memory.front()) {
    const layout spread = layout_on(pool_, order.gang, shape_in_gang(setup_, order, 0));
    arrays::write_npy(file, doubles_in(memory, without_replicas(spread)), 'f',
                      files::Durability::on_disk);
  } else {
    for (const fs::path& part : files_of(file)) {
      if (const std::error_code fault = files::flush_to_disk(part)) {
        throw std::system_error(fault, "cannot write " + part.native());
      }
    }
  }
  if (assignment.member == 0) {
    report.digests.push_back(digest_of_value(file));
  }
} catch (const std::exception& fault) {
  report.failure = platform::cause_of(fault);
}

}  // namespace heddle::workflow
