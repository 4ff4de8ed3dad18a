// DebugInfo for builds that have libdw's headers. The library itself is loaded on demand.
#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include <optional>
#include <string_view>
#include <vector>

#include "platform/symbols.hpp"

namespace heddle::platform {
namespace {

void* libdw() {
  static void* const library = dlopen("libdw.so.1", RTLD_NOW | RTLD_LOCAL);
  return library;
}

#define HEDDLE_DW(function)                                                                      \
  [] {                                                                                           \
    static auto* entry_point = reinterpret_cast<decltype(function)*>(dlsym(libdw(), #function)); \
    return entry_point;                                                                          \
  }()

bool is_users(std::string_view file) {
  return !file.empty() && file.find("include/heddle/") == std::string_view::npos &&
         file.find("/include/c++/") == std::string_view::npos && !file.starts_with("/usr/include/");
}

std::vector<Dwarf_Die> children_of(Dwarf_Die parent) {
  std::vector<Dwarf_Die> children;
  Dwarf_Die child;
  for (int status = HEDDLE_DW(dwarf_child)(&parent, &child); status == 0;
       status = HEDDLE_DW(dwarf_siblingof)(&child, &child)) {
    children.push_back(child);
  }
  return children;
}

bool covers(Dwarf_Die entry, Dwarf_Addr address) {
  return HEDDLE_DW(dwarf_haspc)(&entry, address) == 1;
}

Dwarf_Word number_in(Dwarf_Die entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  HEDDLE_DW(dwarf_formudata)(HEDDLE_DW(dwarf_attr)(&entry, name, &attribute), &number);
  return number;
}

SourceLine source_of(Dwarf_Line* row) {
  SourceLine source;
  if (const char* file = HEDDLE_DW(dwarf_linesrc)(row, nullptr, nullptr)) {
    source.file = file;
    HEDDLE_DW(dwarf_lineno)(row, &source.line);
  }
  return source;
}

/// One source file's part of the debug information.
class Unit {
 public:
  explicit Unit(Dwarf_Die root) : root_(root) { find_functions(root); }

  SourceLine first_line_in(Dwarf_Addr begin, Dwarf_Addr end) {
    Dwarf_Lines* rows = nullptr;
    std::size_t count = 0;
    HEDDLE_DW(dwarf_getsrclines)(&root_, &rows, &count);
    for (std::size_t index = 0; index < count; ++index) {
      Dwarf_Line* row = HEDDLE_DW(dwarf_onesrcline)(rows, index);
      Dwarf_Addr address = 0;
      bool ends_other_code = false;
      HEDDLE_DW(dwarf_lineaddr)(row, &address);
      HEDDLE_DW(dwarf_lineendsequence)(row, &ends_other_code);
      if (address >= begin && address < end && !ends_other_code) {
        if (SourceLine source = source_of(row); is_users(source.file) && source.line > 0) {
          return source;
        }
      }
    }
    return {};
  }

  /// The innermost of the user's lines, among the calls that are inlined there.
  SourceLine line_at(Dwarf_Addr address) {
    SourceLine found = source_of(HEDDLE_DW(dwarf_getsrc_die)(&root_, address));
    if (is_users(found.file)) {
      return found;
    }
    found = {};
    for (auto scope = covering(functions_, address); scope;
         scope = covering(children_of(*scope), address)) {
      if (SourceLine call = call_of(*scope); is_users(call.file) && call.line > 0) {
        found = call;
      }
    }
    return found;
  }

 private:
  /// A lambda's code is described inside the function that defines it, but lies elsewhere.
  void find_functions(Dwarf_Die parent) {
    for (Dwarf_Die& child : children_of(parent)) {
      const int tag = HEDDLE_DW(dwarf_tag)(&child);
      if (tag == DW_TAG_subprogram && HEDDLE_DW(dwarf_hasattr)(&child, DW_AT_declaration) == 0) {
        functions_.push_back(child);
      }
      if (tag != DW_TAG_inlined_subroutine) {
        find_functions(child);
      }
    }
  }

  static std::optional<Dwarf_Die> covering(const std::vector<Dwarf_Die>& all, Dwarf_Addr address) {
    for (const Dwarf_Die& entry : all) {
      if (covers(entry, address)) {
        return entry;
      }
    }
    return std::nullopt;
  }

  SourceLine call_of(Dwarf_Die inlined) {
    Dwarf_Files* files = nullptr;
    HEDDLE_DW(dwarf_getsrcfiles)(&root_, &files, nullptr);
    const char* file =
        HEDDLE_DW(dwarf_filesrc)(files, number_in(inlined, DW_AT_call_file), nullptr, nullptr);
    return {.file = file != nullptr ? file : "",
            .line = static_cast<int>(number_in(inlined, DW_AT_call_line))};
  }

  Dwarf_Die root_;
  std::vector<Dwarf_Die> functions_;
};

class DwarfFile final : public DebugInfo {
 public:
  explicit DwarfFile(const std::string& path)
      : session_(HEDDLE_DW(dwfl_begin)(&callbacks_)),
        module_(HEDDLE_DW(dwfl_report_elf)(session_, path.c_str(), path.c_str(), -1, 0, true)) {
    HEDDLE_DW(dwfl_report_end)(session_, nullptr, nullptr);
  }
  ~DwarfFile() override { HEDDLE_DW(dwfl_end)(session_); }
  DwarfFile(const DwarfFile&) = delete;
  DwarfFile& operator=(const DwarfFile&) = delete;

  std::string symbol_at(std::uint64_t offset) override { return find_symbol(offset).name; }

  SourceLine first_line_of(std::uint64_t function) override {
    Unit* unit = unit_at(function);
    const std::uint64_t length = std::max<std::uint64_t>(find_symbol(function).bytes, 1);
    return unit != nullptr ? unit->first_line_in(function, function + length) : SourceLine{};
  }

  SourceLine line_of_call(std::uint64_t return_address) override {
    Unit* unit = unit_at(return_address - 1);
    return unit != nullptr ? unit->line_at(return_address - 1) : SourceLine{};
  }

 private:
  struct Symbol {
    std::string name;
    std::uint64_t bytes = 0;
  };

  Symbol find_symbol(std::uint64_t offset) {
    GElf_Off within = 0;
    GElf_Sym symbol{};
    const char* name = HEDDLE_DW(dwfl_module_addrinfo)(module_, offset, &within, &symbol, nullptr,
                                                       nullptr, nullptr);
    return name != nullptr && within < symbol.st_size ? Symbol{name, symbol.st_size} : Symbol{};
  }

  /// Clang writes no index of addresses, so each unit is asked.
  Unit* unit_at(std::uint64_t offset) {
    Dwarf_Addr bias = 0;
    Dwarf_Die* root = nullptr;
    do {
      root = HEDDLE_DW(dwfl_module_nextcu)(module_, root, &bias);
    } while (root != nullptr && !covers(*root, offset));
    return root != nullptr ? &units_.try_emplace(root, *root).first->second : nullptr;
  }

  // This finder looks only on the disk. The standard one may ask a server.
  Dwfl_Callbacks callbacks_{.find_elf = nullptr,
                            .find_debuginfo = HEDDLE_DW(dwfl_build_id_find_debuginfo),
                            .section_address = nullptr,
                            .debuginfo_path = nullptr};
  Dwfl* session_;
  Dwfl_Module* module_;  // If it is null, libdw's functions find nothing.
  std::map<const Dwarf_Die*, Unit> units_;
};

}  // namespace

std::unique_ptr<DebugInfo> DebugInfo::open(const std::string& path) {
  return libdw() != nullptr ? std::make_unique<DwarfFile>(path) : nullptr;
}

}  // namespace heddle::platform
