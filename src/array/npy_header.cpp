#include "array/npy_header.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <heddle/error.hpp>

#include "array/text.hpp"

namespace heddle::arrays {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::size_t longest_header = std::size_t{1} << 20;
constexpr char own_byte_order = std::endian::native == std::endian::little ? '<' : '>';
constexpr char other_byte_order = own_byte_order == '<' ? '>' : '<';

void read_more(std::istream& file, std::string& bytes, std::size_t count) {
  const std::size_t had = bytes.size();
  bytes.resize(had + count);
  if (!file.read(&bytes[had], static_cast<std::streamsize>(count))) {
    throw error("it is too short: it ends inside its header");
  }
}

std::size_t bytes_of_length(char major_version) { return major_version == 1 ? 2 : 4; }

/// The header's text is a Python dictionary with three keys, in any order.
class Dictionary {
 public:
  explicit Dictionary(std::string_view text) : text_(text) {}

  void seek(const std::string& key) {
    key_ = key;
    const std::size_t at = std::min(text_.find("'" + key + "'"), text_.find('"' + key + '"'));
    if (at == std::string_view::npos) {
      refuse();
    }
    rest_ = text_.substr(at + key.size() + 2);
    expect(":");
  }

  bool take(std::string_view word) {
    skip_blanks();
    const bool is_next = rest_.starts_with(word);
    rest_.remove_prefix(is_next ? word.size() : 0);
    return is_next;
  }

  void expect(std::string_view word) {
    if (!take(word)) {
      refuse();
    }
  }

  std::string_view quoted() {
    const std::string_view quote = take("'") ? "'" : (expect("\""), "\"");
    const std::string_view text = rest_.substr(0, rest_.find(quote));
    rest_.remove_prefix(text.size());
    expect(quote);
    return text;
  }

  std::int64_t number() {
    skip_blanks();
    std::int64_t value = 0;
    const auto [end, fault] = std::from_chars(rest_.begin(), rest_.end(), value);
    if (fault != std::errc{} || value < 0) {
      refuse();
    }
    rest_ = {end, rest_.end()};
    take("L");  // From Python 2.
    return value;
  }

 private:
  void skip_blanks() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  [[noreturn]] void refuse() const {
    throw error("its header is damaged: it has no valid '" + key_ + "'");
  }

  std::string_view text_;
  std::string_view rest_;
  std::string key_;
};

/// A description is a byte order, a kind and a size, as in "<f8".
void parse_type(std::string_view description, NpyHeader& header) {
  header.type_name = "'" + std::string(description.substr(0, 40)) + "'";
  header.is_swapped = description.starts_with(other_byte_order);
  description.remove_prefix(description.find_first_of("<>|=") == 0 ? 1 : 0);
  if (description.find_first_of("biufc") != 0) {
    return;
  }
  NumberType type{.kind = description.front(), .size = 0};
  const auto [end, fault] = std::from_chars(description.begin() + 1, description.end(), type.size);
  if (fault == std::errc{} && end == description.end() && type.size <= 32) {
    header.type_name = type.name();
  }
}

}  // namespace

std::string NumberType::name() const {
  constexpr std::array names{"bool", "int", "uint", "float", "complex"};
  const std::string word = names.at("biufc"sv.find(kind));
  return kind == 'b' && size == 1 ? word : word + std::to_string(8 * size);
}

std::string read_npy_header(std::istream& file) {
  std::string bytes(magic.size(), '\0');
  file.read(bytes.data(), std::ssize(bytes));
  bytes.resize(static_cast<std::size_t>(file.gcount()));
  if (bytes.starts_with("PK")) {
    throw error("it is a .npz archive; save the array alone, with numpy.save");
  }
  if (!magic.starts_with(bytes)) {
    throw error("it is not a .npy file");
  }
  read_more(file, bytes, 2);
  const char major = bytes[magic.size()];
  if (major < 1 || major > 3) {
    throw error("it has version " + text_of(static_cast<unsigned char>(major)) +
                " of the .npy format, and Heddle reads 1 to 3");
  }
  read_more(file, bytes, bytes_of_length(major));
  std::size_t length = 0;
  for (std::size_t back = 1; back <= bytes_of_length(major); ++back) {
    length = (length << 8) | static_cast<unsigned char>(bytes[bytes.size() - back]);
  }
  if (length > longest_header) {
    throw error("its header claims " + std::to_string(length) + " bytes, over the limit of 1 MB");
  }
  read_more(file, bytes, length);
  return bytes;
}

NpyHeader parse_npy_header(std::string_view bytes) {
  Dictionary dictionary(bytes.substr(magic.size() + 2 + bytes_of_length(bytes[magic.size()])));
  NpyHeader header;
  dictionary.seek("descr");
  if (dictionary.take("[")) {
    throw error("it holds records with fields, and not plain numbers");
  }
  parse_type(dictionary.quoted(), header);

  dictionary.seek("fortran_order");
  if (dictionary.take("True")) {
    header.storage = order::column_major;
  } else {
    dictionary.expect("False");
  }

  dictionary.seek("shape");
  dictionary.expect("(");
  while (!dictionary.take(")")) {
    header.shape.push_back(dictionary.number());
    dictionary.take(",");
  }
  return header;
}

std::string make_npy_header(NumberType type, order storage,
                            const std::vector<std::int64_t>& shape) {
  const std::string description{type.size == 1 ? '|' : own_byte_order, type.kind};
  std::string text = "{'descr': '" + description + std::to_string(type.size) +
                     "', 'fortran_order': " + (storage == order::row_major ? "False" : "True") +
                     ", 'shape': " + tuple_of(shape) + ", }";
  // The data starts at a multiple of 64 bytes.
  const std::size_t before_text = magic.size() + 4;
  text.append(63 - ((before_text + text.size()) % 64), ' ');
  text += '\n';
  const std::string version_and_length{1, 0, static_cast<char>(text.size() % 256),
                                       static_cast<char>(text.size() / 256)};
  return std::string(magic) + version_and_length + text;
}

std::string tuple_of(const std::vector<std::int64_t>& shape) {
  return "(" + joined(shape, ", ") + (shape.size() == 1 ? ",)" : ")");
}

}  // namespace heddle::arrays
