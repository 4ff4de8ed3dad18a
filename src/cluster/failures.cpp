#include "cluster/failures.hpp"

#include <algorithm>
#include <array>
#include <heddle/error.hpp>
#include <stdexcept>

#include "platform/errors.hpp"

namespace heddle::cluster {
namespace {

struct FailureType {
  bool (*includes)(const std::exception_ptr& failure);
  std::exception_ptr (*make)(const error& described);
};

template <class Exception>
bool is_a(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const Exception&) {
    return true;
  } catch (...) {
    return false;
  }
}

template <class Exception>
constexpr FailureType standard{.includes = is_a<Exception>, .make = [](const error& described) {
                                 return std::make_exception_ptr(Exception(described.what()));
                               }};

/// A derived type comes before its base.
constexpr std::array failure_types{standard<std::domain_error>,   standard<std::invalid_argument>,
                                   standard<std::length_error>,   standard<std::out_of_range>,
                                   standard<std::logic_error>,    standard<std::range_error>,
                                   standard<std::overflow_error>, standard<std::underflow_error>};

/// Zero if it has none.
int code_of(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const platform::CodedFailure& coded) {
    return coded.code;
  } catch (...) {
    return 0;
  }
}

}  // namespace

void put_failure(Parcel& out, const std::exception_ptr& failure) {
  const auto fits = [&](const FailureType& type) { return type.includes(failure); };
  put(out,
      static_cast<std::size_t>(std::ranges::find_if(failure_types, fits) - failure_types.begin()));
  put(out, platform::cause_of(failure));
  put(out, code_of(failure));
}

std::exception_ptr take_failure(detail::parcel_reader& in, const std::string& context) {
  const auto type = in.take<std::size_t>();
  const error described(context + ": " + in.take<std::string>());
  if (const auto code = in.take<int>(); code != 0) {
    return std::make_exception_ptr(platform::CodedFailure(code, described.what()));
  }
  return type < failure_types.size() ? failure_types.at(type).make(described)
                                     : std::make_exception_ptr(described);
}

}  // namespace heddle::cluster
