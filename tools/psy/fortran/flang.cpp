#include <flang/Parser/parse-tree-visitor.h>
#include <flang/Parser/parse-tree.h>
#include <flang/Parser/parsing.h>

#include <algorithm>
#include <heddle/psy.hpp>

#include "fortran/parse_tree.hpp"

namespace heddle::psy {
namespace {

namespace flang = Fortran::parser;

/// GCC's signature has "[with T = Fortran::parser::A::B<C>; ...]", and Clang's "[T = ...]".
/// It is empty for a type of another namespace.
std::string_view kind_in(std::string_view signature) {
  constexpr std::string_view marker = "T = Fortran::parser::";
  const std::size_t start = signature.find(marker);
  if (start == std::string_view::npos) {
    return {};
  }
  signature.remove_prefix(start + marker.size());
  return signature.substr(0, signature.find_first_of("<;]"));
}

template <class T>
const char* signature_with() {
  return __PRETTY_FUNCTION__;
}

template <class T>
concept HasSource = std::is_same_v<decltype(T::source), flang::CharBlock>;

/// Copies Flang's tree of many types into nodes of one.
class Copier {
 public:
  template <class T>
  bool Pre(const T& visited) {
    static const std::string_view kind = kind_in(signature_with<T>());
    if constexpr (HasSource<T>) {
      open(kind, {visited.source.begin(), visited.source.size()});
    } else {
      open(kind, {});
    }
    return true;
  }

  template <class T>
  void Post(const T& /*visited*/) {
    close();
  }

  Node take() { return std::move(open_.front()); }

 private:
  void open(std::string_view kind, std::string_view text) { open_.push_back({kind, text, {}}); }

  /// A list, a tuple or a variant gives its children to its parent.
  void close() {
    Node node = std::move(open_.back());
    open_.pop_back();
    std::vector<Node>& siblings = open_.back().children;
    if (node.kind.empty()) {
      std::ranges::move(node.children, std::back_inserter(siblings));
    } else if (node.kind != "CharBlock") {
      node.text = node.text.empty() ? span_of(node.children) : node.text;
      siblings.push_back(std::move(node));
    }
  }

  static std::string_view span_of(const std::vector<Node>& nodes) {
    std::string_view span;
    for (const Node& node : nodes) {
      if (span.empty()) {
        span = node.text;
      } else if (!node.text.empty()) {
        span = {std::min(span.begin(), node.text.begin()), std::max(span.end(), node.text.end())};
      }
    }
    return span;
  }

  std::vector<Node> open_{1};
};

flang::Options options_with(const std::vector<std::string>& include_directories,
                            const std::vector<std::string>& definitions) {
  flang::Options options;
  options.searchDirectories = include_directories;
  for (const std::string& definition : definitions) {
    const std::size_t sign = definition.find('=');
    options.predefinitions.emplace_back(
        definition.substr(0, sign), sign == std::string::npos ? "1" : definition.substr(sign + 1));
  }
  return options;
}

}  // namespace

struct ParseTree::Sources {
  [[nodiscard]] Position position_of(std::optional<flang::ProvenanceRange> range) const {
    const std::optional<flang::SourcePosition> found =
        range ? all.GetSourcePosition(range->start()) : std::nullopt;
    if (!found) {
      return {.file = path, .line = 1};
    }
    Position position{.file = *found->path, .line = found->line};
    if (&*found->sourceFile == main) {
      position.file = position.file == main->path() ? path : position.file;
      if (all.GetReplacedProvenance(range->start()) == range->start()) {
        position.true_line = static_cast<std::size_t>(found->trueLineNumber);
        position.column = static_cast<std::size_t>(found->column);
      }
    }
    return position;
  }

  void throw_first_error(flang::Parsing& parsing) const {
    for (const flang::Message& message : parsing.messages().messages()) {
      if (message.IsFatal()) {
        refuse(message.GetProvenanceRange(cooked), message.ToString());
      }
    }
  }

  [[noreturn]] void refuse(std::optional<flang::ProvenanceRange> range,
                           const std::string& cause) const {
    const Position at = position_of(range);
    throw source_error(at.file + ":" + std::to_string(at.line) +
                       ": error: cannot parse this as free-form Fortran: " + cause);
  }

  std::string path;
  flang::AllSources all;
  flang::AllCookedSources cooked{all};
  const flang::SourceFile* main = nullptr;
};

ParseTree::ParseTree(const std::string& path, const std::vector<std::string>& include_directories,
                     const std::vector<std::string>& definitions)
    : sources_(std::make_unique<Sources>()) {
  sources_->path = path;
  flang::Parsing parsing(sources_->cooked);
  sources_->main = parsing.Prescan(path, options_with(include_directories, definitions));
  sources_->throw_first_error(parsing);
  parsing.Parse(llvm::nulls());
  sources_->throw_first_error(parsing);
  if (!parsing.consumedWholeFile() || !parsing.parseTree()) {
    const flang::CharBlock last(parsing.finalRestingPlace());
    sources_->refuse(sources_->cooked.GetProvenanceRange(last), "the parser stopped here");
  }
  Copier copier;
  flang::Walk(*parsing.parseTree(), copier);
  root_ = std::move(copier.take().children.front());
}

ParseTree::~ParseTree() = default;

Position ParseTree::position_of(const char& cooked) const {
  return sources_->position_of(sources_->cooked.GetProvenanceRange(flang::CharBlock(&cooked)));
}

}  // namespace heddle::psy
