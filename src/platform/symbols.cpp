#include "platform/symbols.hpp"

#include <cxxabi.h>
#include <link.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <functional>
#include <span>
#include <sstream>
#include <string_view>

#include "platform/address.hpp"

namespace heddle::platform {
namespace {

std::uint64_t stamp_of(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) {
    return 0;
  }
  const auto seconds = static_cast<std::uint64_t>(status.st_mtim.tv_sec);
  return (seconds * 1'000'000'000) + static_cast<std::uint64_t>(status.st_mtim.tv_nsec);
}

bool holds(const dl_phdr_info& module, std::uintptr_t address) {
  return std::ranges::any_of(
      std::span(module.dlpi_phdr, module.dlpi_phnum), [&](const auto& segment) {
        return segment.p_type == PT_LOAD &&
               address - module.dlpi_addr - segment.p_vaddr < segment.p_memsz;
      });
}

/// Calls `use` with the executable or library that holds the address. False if none does.
bool with_module_at(std::uintptr_t address, const std::function<void(const dl_phdr_info&)>& use) {
  auto look = [&](const dl_phdr_info& module) {
    const bool is_found = holds(module, address);
    if (is_found) {
      use(module);
    }
    return static_cast<int>(is_found);
  };
  const auto call = [](dl_phdr_info* module, std::size_t /*bytes*/, void* function) {
    return (*static_cast<decltype(look)*>(function))(*module);
  };
  return dl_iterate_phdr(call, &look) != 0;
}

/// Each note is a header, a name and a description. The last two start at multiples of `alignment`.
std::string find_build_id(std::string_view notes, std::size_t alignment) {
  const auto aligned = [&](std::size_t offset) {
    return (offset + alignment - 1) / alignment * alignment;
  };
  for (ElfW(Nhdr) note{}; notes.size() >= sizeof note;) {
    std::memcpy(&note, notes.data(), sizeof note);
    const std::size_t description = std::min(aligned(sizeof note + note.n_namesz), notes.size());
    if (note.n_type == NT_GNU_BUILD_ID && notes.substr(sizeof note).starts_with("GNU")) {
      return std::string(notes.substr(description, note.n_descsz));
    }
    notes.remove_prefix(std::min(aligned(description + note.n_descsz), notes.size()));
  }
  return {};
}

std::string demangled(const std::string& symbol) {
  char* text = symbol.starts_with("_Z")
                   ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr)
                   : nullptr;
  std::string name = text != nullptr ? text : symbol;
  std::free(text);
  return name;
}

int change_of_depth(char letter) {
  return static_cast<int>(letter == '<' || letter == '(') -
         static_cast<int>(letter == '>' || letter == ')');
}

/// An argument of the template that `name` starts with.
std::string_view template_argument(std::string_view name, int number) {
  name.remove_prefix(name.find('<') + 1);
  int depth = 0;
  for (std::size_t at = 0; at < name.size(); ++at) {
    depth += change_of_depth(name[at]);
    if (depth < 0 || (depth == 0 && name[at] == ',')) {
      if (number-- == 0 || depth < 0) {
        return name.substr(0, at);
      }
      name.remove_prefix(std::min(at + 2, name.size()));
      at = std::string_view::npos;
    }
  }
  return name;
}

std::string without_brackets(std::string_view name) {
  std::string kept;
  int depth = 0;
  for (const char letter : name) {
    const int change = change_of_depth(letter);
    depth = std::max(depth + change, 0);
    if (depth == 0 && change == 0 && letter != '{' && letter != '}') {
      kept += letter;
    }
  }
  for (const std::string_view noise : {" const", "::operator", "::_FUN", "::__invoke", "void "}) {
    for (std::size_t at = kept.find(noise); at != std::string::npos; at = kept.find(noise)) {
      kept.erase(at, noise.size());
    }
  }
  return kept.starts_with("::") ? kept.substr(2) : kept;  // It was in an anonymous namespace.
}

/// A front end spawns on the user's behalf, and its own lines would tell them nothing.
bool is_in_heddle(const Spot& spot) {
  const std::filesystem::path file = spot.module;
  return file.filename().native().starts_with("libheddle") ||
         file.parent_path().native().ends_with("/heddle/openmp");
}

}  // namespace

std::string build_id_at(std::uintptr_t address) {
  std::string id;
  with_module_at(address, [&](const dl_phdr_info& module) {
    for (const auto& segment : std::span(module.dlpi_phdr, module.dlpi_phnum)) {
      if (segment.p_type == PT_NOTE && id.empty()) {
        id = find_build_id(
            {pointer_to<const char>(module.dlpi_addr + segment.p_vaddr), segment.p_memsz},
            std::max<std::size_t>(segment.p_align, 4));
      }
    }
  });
  return id;
}

// Not dladdr: a thread that waits for tasks in a library's constructor holds the lock that it
// takes.
Spot spot_of(std::uintptr_t address) {
  Spot spot{.module = {}, .offset = address};
  const auto note = [&](const dl_phdr_info& module) {
    spot = {.module = *module.dlpi_name != '\0' ? module.dlpi_name : "/proc/self/exe",
            .offset = address - module.dlpi_addr};
  };
  if (with_module_at(address, note)) {
    std::error_code fault;
    spot.module = std::filesystem::canonical(spot.module, fault);
    spot.stamp = stamp_of(spot.module);
  }
  return spot;
}

std::string short_name(const std::string& symbol) {
  if (constexpr std::string_view clangs = ".omp_task_entry."; symbol.starts_with(clangs)) {
    return "omp_task_entry" + symbol.substr(clangs.size());
  }
  if (const std::size_t dot = symbol.find('.');
      symbol.starts_with("_Z") && dot != std::string::npos) {
    // The compiler has made it from another function. Only OpenMP's suffixes mean anything.
    const std::string suffix = symbol.substr(dot);
    return short_name(symbol.substr(0, dot)) +
           (suffix.find("omp_") != std::string::npos ? suffix : "");
  }
  const std::string name = demangled(symbol);
  if (name.starts_with("heddle::detail::task_record<")) {
    return without_brackets(template_argument(name, 1));
  }
  if (!name.starts_with("heddle::detail::adaptive_functions<")) {
    return without_brackets(name);
  }
  const std::string_view work = template_argument(name, 0);
  if (!work.starts_with("heddle::detail::loop_work<")) {
    return without_brackets(work);
  }
  const bool reduces = template_argument(work, 0).starts_with("heddle::detail::reduce_steps<");
  return reduces ? "parallel_reduce" : "parallel_for";
}

std::string CodeName::with_line() const {
  return source.file.empty()
             ? symbol
             : symbol + " (" + source.file + ":" + std::to_string(source.line) + ")";
}

DebugInfo* Symbols::debug_info_for(const Spot& spot) {
  if (spot.stamp == 0 || spot.stamp != stamp_of(spot.module)) {
    return nullptr;
  }
  const auto [file, is_new] = files_.try_emplace(spot.module);
  if (is_new) {
    file->second = DebugInfo::open(spot.module);
  }
  return file->second.get();
}

CodeName Symbols::name(const Spot& code, const Spot& caller) {
  CodeName found;
  if (DebugInfo* info = is_in_heddle(caller) ? nullptr : debug_info_for(caller)) {
    found.source = info->line_of_call(caller.offset);
  }
  if (DebugInfo* info = debug_info_for(code)) {
    found.symbol = short_name(info->symbol_at(code.offset));
    if (found.source.file.empty() && !is_in_heddle(code)) {
      found.source = info->first_line_of(code.offset);
    }
  }
  if (found.symbol.empty()) {
    std::ostringstream text;
    text << std::filesystem::path(code.module).filename().native() << "+0x" << std::hex
         << code.offset;
    found.symbol = text.str();
  }
  return found;
}

std::string Symbols::variable_at(const Spot& data) {
  DebugInfo* info = debug_info_for(data);
  return info != nullptr ? short_name(info->symbol_at(data.offset)) : "";
}

}  // namespace heddle::platform
