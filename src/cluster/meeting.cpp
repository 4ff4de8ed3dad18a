#include "cluster/meeting.hpp"

#include <unistd.h>

#include <algorithm>
#include <heddle/error.hpp>
#include <heddle/settings.hpp>

#include "cluster/protocol.hpp"
#include "platform/address.hpp"
#include "platform/errors.hpp"
#include "platform/launch.hpp"
#include "platform/polling.hpp"
#include "platform/symbols.hpp"

namespace heddle::cluster {
namespace {

constexpr std::uint32_t protocol_version = 1;

/// FNV-1a, which unlike std::hash is the same everywhere.
std::uint64_t digest_of(std::span<const std::string> texts) noexcept {
  std::uint64_t digest = 0xcbf29ce484222325;
  for (const std::string& text : texts) {
    for (const char letter : text) {
      digest = (digest ^ static_cast<unsigned char>(letter)) * 0x100000001b3;
    }
  }
  return digest;
}

/// Of the files that hold the tasks, which may differ even where their types have the same names.
std::uint64_t digest_of_builds(const devices::Catalogue& own) {
  std::vector<std::string> builds;
  builds.reserve(own.forms.size());
  for (const detail::remote_form* form : own.forms) {
    const std::uintptr_t code = form->can.code;
    builds.push_back(platform::build_id_at(code != 0 ? code : platform::address_of(form)));
  }
  return digest_of(builds);
}

Member describe_self() {
  try {
    Member self{.memory = platform::node_memory(),
                .workers = static_cast<std::size_t>(worker_count())};
    for (const device_info& device : devices_in_use()) {
      self.devices.push_back(detail::only(device.kind));
    }
    return self;
  } catch (const std::exception& fault) {
    return {.fault = "cannot start: " + platform::cause_of(fault)};
  }
}

std::string first_missing(std::span<const std::string> these, std::span<const std::string> from) {
  const auto missing = std::ranges::find_if(these, [&](const std::string& title) {
    return std::ranges::find(from, title) == from.end();
  });
  return missing != these.end() ? *missing : "";
}

std::string compare_tasks(detail::parcel_reader& in, const devices::Catalogue& own) {
  const auto signatures = in.take<std::uint64_t>();
  const auto builds = in.take<std::uint64_t>();
  std::vector<std::string> titles;
  while (!in.is_empty()) {
    titles.push_back(in.take<std::string>());
  }
  const std::string advice = "; every rank must run the same program";
  if (const std::string task = first_missing(own.task_titles, titles); !task.empty()) {
    return "lacks rank 0's task " + task + advice;
  }
  if (const std::string task = first_missing(titles, own.task_titles); !task.empty()) {
    return "has a task " + task + ", which rank 0 lacks" + advice;
  }
  if (signatures != digest_of(own.signatures)) {
    return "spawns its named tasks with other types of argument than rank 0" + advice;
  }
  return builds != digest_of_builds(own)
             ? "has another build than rank 0 of the program, or of a library with named tasks"
             : "";
}

Member read_member(const Parcel& contents, const devices::Catalogue& own) {
  detail::parcel_reader in(contents);
  if (in.take<std::uint32_t>() != protocol_version) {
    return {.fault = "has another version of Heddle than rank 0"};
  }
  Member member{.fault = in.take<std::string>(),
                .memory = in.take<std::size_t>(),
                .workers = in.take<std::size_t>(),
                .devices = in.take<std::vector<detail::processor_set>>()};
  if (member.fault.empty()) {
    member.fault = compare_tasks(in, own);
  }
  return member;
}

}  // namespace

bool introduce_self(Network& network, const devices::Catalogue& own) {
  const Member self = describe_self();
  Parcel out;
  put(out, protocol_version);
  put(out, self.fault);
  put(out, self.memory);
  put(out, self.workers);
  put(out, self.devices);
  put(out, digest_of(own.signatures));
  put(out, digest_of_builds(own));
  for (const std::string& title : own.task_titles) {
    put(out, title);
  }
  network.post(0, std::move(out));
  return self.fault.empty();
}

std::vector<Member> meet_members(Network& network, const devices::Catalogue& own) {
  std::vector<Member> members(static_cast<std::size_t>(network.size - 1));
  for (std::size_t heard = 0; heard < members.size(); ++heard) {
    platform::poll_until({}, [&] {
      const std::optional<Letter> letter = network.next_letter();
      if (letter) {
        members[static_cast<std::size_t>(letter->sender - 1)] = read_member(letter->contents, own);
      }
      return letter.has_value();
    });
  }
  for (std::size_t rank = 1; rank <= members.size(); ++rank) {
    if (const std::string& fault = members[rank - 1].fault; !fault.empty()) {
      throw error("rank " + std::to_string(rank) + " " + fault);
    }
  }
  return members;
}

}  // namespace heddle::cluster
