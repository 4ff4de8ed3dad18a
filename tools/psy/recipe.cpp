#include "recipe.hpp"

#include <charconv>

#include "files/files.hpp"

namespace heddle::psy {
namespace {

constexpr std::uintmax_t most_recipe_bytes = 1U << 20U;

using Line = std::span<const std::string_view>;

struct Step {
  Word name;
  void (Plan::*take)(std::size_t);
};

constexpr std::array loop_steps{Step{"bounds", &Plan::explicit_bounds},
                                Step{"inline", &Plan::inline_kernels},
                                Step{"temporaries", &Plan::drop_temporaries},
                                Step{"colour", &Plan::colour},
                                Step{"color", &Plan::colour},
                                Step{"openmp", &Plan::openmp},
                                Step{"openacc", &Plan::openacc}};

int number_from(Word word) {
  int number = 0;
  const auto [end, fault] = std::from_chars(word.begin(), word.end(), number);
  if (fault != std::errc() || end != word.end()) {
    throw error(fmt::format("`{}` is not a whole number", word));
  }
  return number;
}

std::size_t loop_in(const Plan& plan, Word word) {
  const bool is_number = is_digit(word.front()) || word.front() == '-';
  return plan.find(is_number ? loop(number_from(word)) : loop(std::string(word)));
}

void require_form(bool holds, Word form) {
  if (!holds) {
    throw error(fmt::format("the form of this step is `{}`", form));
  }
}

void fuse(Plan& plan, Line words) {
  const bool may_shift = !words.empty() && words.back() == "shifted";
  words = words.first(words.size() - (may_shift ? 1 : 0));
  require_form(words.empty() || words.size() == 2, "fuse [FIRST LAST] [shifted]");
  words.empty() ? plan.fuse_everywhere(may_shift)
                : plan.fuse(loop_in(plan, words[0]), loop_in(plan, words[1]), may_shift);
}

void take_step(Plan& plan, Word name, Line words) {
  if (const auto* step = std::ranges::find(loop_steps, name, &Step::name);
      step != loop_steps.end()) {
    require_form(words.size() <= 1, fmt::format("{} [LOOP]", name));
    words.empty() ? plan.everywhere(step->take) : (plan.*step->take)(loop_in(plan, words[0]));
  } else if (name == "fuse") {
    fuse(plan, words);
  } else if (name == "reorder") {
    require_form(words.size() == 2, "reorder LOOP NUMBER");
    plan.schedule.reorder(loop_in(plan, words[0]), plan.find(number_from(words[1])));
  } else if (name == "tile") {
    require_form(words.size() == 3, "tile LOOP X Y");
    plan.tile(loop_in(plan, words[0]), number_from(words[1]), number_from(words[2]));
  } else if (is_one_of(name, {"optimise", "optimize"})) {
    require_form(words.empty(), "optimise");
    plan.optimise();
  } else {
    throw error(
        fmt::format("there is no step `{}`; a line starts with invoke, bounds, inline, fuse, "
                    "reorder, tile, temporaries, colour, openmp, openacc or optimise",
                    name));
  }
}

class Cook {
 public:
  explicit Cook(Plans& plans) : plans_(plans) {}

  void follow(Line words) {
    const Line rest = words.subspan(1);
    if (words[0] == "version") {
      require_form(rest.size() == 1 && rest[0] == "1", "version 1");
    } else if (words[0] == "invoke") {
      require_form(!rest.empty(), "invoke NAME");
      chosen_ =
          rest[0] == "*" ? nullptr : &plan_named(plans_, fmt::to_string(fmt::join(rest, "_")));
    } else if (chosen_ != nullptr) {
      follow_in(*chosen_, words);
    } else {
      for (auto& [name, plan] : plans_) {
        follow_in(plan, words);
      }
    }
  }

  std::string context;  // Of a failure.

 private:
  void follow_in(Plan& plan, Line words) {
    context = fmt::format("in {}, ", plan.invoke->name);
    take_step(plan, words[0], words.subspan(1));
    context.clear();
  }

  Plans& plans_;
  Plan* chosen_ = nullptr;  // Null for all.
};

std::string text_of_recipe(const std::string& file) {
  if (file.ends_with(".py")) {
    throw Fault(file + ":1",
                "PSyclone's Python scripts cannot run here; use --optimise, or a recipe");
  }
  if (std::error_code fault;
      std::filesystem::file_size(file, fault) > most_recipe_bytes && !fault) {
    throw Fault(file + ":1", "a recipe may have at most 1 MiB");
  }
  std::string text = in_lower_case(files::as_text(files::read_whole(file)));
  if (text.find('\0') != std::string::npos) {
    throw Fault(file + ":1", "this is not text; save the file as UTF-8");
  }
  return text;
}

}  // namespace

Plan& plan_named(Plans& plans, std::string_view name) {
  for (const std::string& spelling : {in_lower_case(name), "invoke_" + in_lower_case(name)}) {
    if (const auto found = plans.find(spelling); found != plans.end()) {
      return found->second;
    }
  }
  Words names;
  std::ranges::transform(plans, std::back_inserter(names), &Plans::value_type::first);
  throw error(fmt::format("there is no invoke `{}`; the file has {}", name,
                          names.empty() ? "none" : listed(names)));
}

void apply_recipe(const std::string& file, Plans& plans) {
  const std::string text = text_of_recipe(file);
  Cook cook(plans);
  std::string_view rest = text;
  for (int number = 1; !rest.empty(); ++number) {
    const std::string_view line = take_line(rest);
    const auto words = split(line.substr(0, line.find_first_of("#!")), " \t,");
    try {
      if (!words.empty()) {
        cook.follow(words);
      }
    } catch (const error& refusal) {
      const std::string_view cause = refusal.what();
      throw Fault(fmt::format("{}:{}", file, number),
                  cook.context + std::string(cause.substr(cause.find(' ') + 1)));
    }
  }
}

}  // namespace heddle::psy
