#include "workflow/rank/argument.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cstring>
#include <heddle/array/npy.hpp>

#include "array/files.hpp"
#include "files/draft.hpp"
#include "platform/errors.hpp"
#include "workflow/folder.hpp"
#include "workflow/rank/layouts.hpp"

namespace heddle::workflow {

Argument::Argument(const Parameter& parameter, const Operand& operand, std::optional<layout> spread,
                   arrays::Bytes& memory)
    : parameter_(parameter), operand_(operand), spread_(std::move(spread)), memory_(memory) {}

void Argument::load(heddle_flow_argument& slot, const heddle_flow_type* type, Buffers& buffers) {
  if (is_scalar(parameter_.kind)) {
    load_scalar(slot);
    return;
  }
  if (parameter_.kind == Kind::array) {
    load_array(buffers);
  } else {
    memory_ = own_.emplace(*type, spread_, buffers).memory();
    if (reads(parameter_.mode)) {
      own_->load(operand_.source_file);
    }
  }
  slot.data = memory_.get();
  for (int d = 0; spread_ && d < spread_->dimensions(); ++d) {
    slot.count[d] = spread_->owned(d).size();
    slot.layout = &*spread_;
  }
}

/// One that is only written starts as zero, or empty.
void Argument::load_scalar(heddle_flow_argument& slot) {
  const std::string& given = operand_.scalar;
  if (parameter_.kind == Kind::integer) {
    std::from_chars(given.data(), given.data() + given.size(), slot.integer);
  } else if (parameter_.kind == Kind::real) {
    std::from_chars(given.data(), given.data() + given.size(), slot.real);
  } else {
    text_ = given;
    text_.resize(HEDDLE_FLOW_STRING_BYTES);
    slot.data = text_.data();
  }
}

void Argument::load_array(Buffers& buffers) {
  if (memory_ != nullptr) {
    return;
  }
  const std::size_t bytes = own_elements(*spread_) * sizeof(double);
  memory_ = buffers.take(bytes);
  if (reads(parameter_.mode)) {
    detail::read_npy(operand_.source_file, doubles_in(memory_, *spread_), 'f');
  } else {
    std::memset(memory_.get(), 0, bytes);
  }
}

/// A real's text gives back the same bits.
std::string Argument::scalar_in(const heddle_flow_argument& slot) const {
  if (parameter_.kind == Kind::string) {
    return text_.substr(0, text_.find('\0'));
  }
  return parameter_.kind == Kind::integer ? fmt::to_string(slot.integer)
                                          : fmt::to_string(slot.real);
}

void Argument::store(const heddle_flow_argument& slot, int member, MPI_Comm communicator,
                     Report& report) {
  if (is_scalar(parameter_.kind) && writes(parameter_.mode)) {
    report.scalars.push_back(scalar_in(slot));
  }
  const fs::path file = operand_.target_file;
  if (file.empty()) {
    return;
  }
  if (own_) {
    fs::create_directories(file);
    own_->store(file / exported_name, communicator);
    MPI_Barrier(communicator);
  } else {
    arrays::write_npy(file, doubles_in(memory_, without_replicas(*spread_)), 'f',
                      files::Durability::cached);
  }
  if (operand_.is_recorded && member == 0) {
    report.digests.push_back(digest_of_value(file));
  }
}

}  // namespace heddle::workflow

long heddle_flow_index(const heddle_flow_argument* array, int dimension, long position) {
  return static_cast<const heddle::layout*>(array->layout)->owned(dimension)[position];
}

void heddle_flow_set_string(heddle_flow_argument* argument, const char* text) {
  const std::size_t length = text != nullptr ? strnlen(text, HEDDLE_FLOW_STRING_BYTES) : 0;
  if (length == HEDDLE_FLOW_STRING_BYTES) {
    fmt::print(stderr, "heddle: a string may have at most {} bytes\n", length - 1);
    heddle::platform::exit_with_failure();
  }
  std::memmove(argument->data, text != nullptr ? text : "", length + 1);
}
