#include "kernels/metadata.hpp"

namespace heddle::psy {
namespace {

/// Each letter is a parameter: a field that is read, written or updated, or a real that is read
/// (a), summed into (s) or set (v).
Kernel builtin(Word name, Word letters, Word formula) {
  constexpr Word all_letters = "rwuasv";
  constexpr std::array uses{Use::read, Use::write, Use::update, Use::read, Use::sum, Use::write};
  Kernel made{.name = std::string(name), .region = Region::dofs, .formula = formula};
  for (const char letter : letters) {
    const std::size_t at = all_letters.find(letter);
    made.parameters.push_back({.kind = at < 3 ? Parameter::Kind::field : Parameter::Kind::real,
                               .declared = uses.at(at),
                               .how = uses.at(at)});
  }
  made.lead = letters.starts_with('s') ? 1 : 0;
  made.region = letters.starts_with('v') ? Region::once : Region::dofs;
  return made;
}

}  // namespace

const Kernel* builtin_named(Word name) {
  static const std::array all{builtin("set", "wa", "{0} = {1}"),
                              builtin("copy", "wr", "{0} = {1}"),
                              builtin("scale", "ua", "{0} = {1} * {0}"),
                              builtin("axpy", "uar", "{0} = {0} + {1} * {2}"),
                              builtin("combine", "warar", "{0} = {1} * {2} + {3} * {4}"),
                              builtin("multiply", "wrr", "{0} = {1} * {2}"),
                              builtin("divide", "wrr", "{0} = {1} / {2}"),
                              builtin("inner_product", "srr", "{0} = {1} * {2}"),
                              builtin("sum_of", "sr", "{0} = {1}")};
  const auto* const found = std::ranges::find(all, name, &Kernel::name);
  return found != all.end() ? found : nullptr;
}

const Kernel& scalar_setter() {
  static const Kernel setter = builtin("set", "va", "{0} = {1}");
  return setter;
}

}  // namespace heddle::psy
