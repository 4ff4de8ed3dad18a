// The interop routines. With no device, every interop object is `omp_interop_none`.
#include <array>

#include "openmp/api/fortran.hpp"

namespace heddle::openmp {
namespace {

/// By property, from -1 downwards.
constexpr std::array property_names{"fr_id",       "fr_name",        "vendor",
                                    "vendor_name", "device_num",     "platform",
                                    "device",      "device_context", "targetsync"};

/// By return code, from 1 downwards.
constexpr std::array code_meanings{"the property has no value here",
                                   "success",
                                   "the interop object is omp_interop_none",
                                   "there is no such property",
                                   "the property is an integer",
                                   "the property is a pointer",
                                   "the property is a string",
                                   "some other error"};

const char* look_up(std::span<const char* const> texts, std::int64_t index) noexcept {
  return index >= 0 && index < std::ssize(texts) ? texts[static_cast<std::size_t>(index)] : nullptr;
}

}  // namespace

HEDDLE_ENTRY int omp_get_num_interop_properties() { return 0; }

HEDDLE_ENTRY const char* omp_get_interop_name(const void* /*object*/, int property) {
  return look_up(property_names, -1L - property);
}

HEDDLE_ENTRY const char* omp_get_interop_rc_desc(const void* /*object*/, int code) {
  return look_up(code_meanings, 1L - code);
}

HEDDLE_ENTRY const char* omp_get_interop_type_desc() { return nullptr; }

HEDDLE_ENTRY const char* omp_get_interop_str(const void* object, int property, int* code) {
  constexpr int empty = -1;
  constexpr int out_of_range = -2;
  if (code != nullptr) {
    *code = omp_get_interop_name(object, property) != nullptr ? empty : out_of_range;
  }
  return nullptr;
}

HEDDLE_ENTRY const void* omp_get_interop_ptr(const void* object, int property, int* code) {
  return omp_get_interop_str(object, property, code);
}

HEDDLE_ENTRY std::intptr_t omp_get_interop_int(const void* object, int property, int* code) {
  omp_get_interop_str(object, property, code);
  return 0;
}

HEDDLE_ENTRY void omp_get_interop_name_(const char** text, std::size_t* length, const void* object,
                                        int property) {
  give_to_fortran(omp_get_interop_name(object, property), text, length);
}

HEDDLE_ENTRY void omp_get_interop_rc_desc_(const char** text, std::size_t* length,
                                           const void* object, int code) {
  give_to_fortran(omp_get_interop_rc_desc(object, code), text, length);
}

HEDDLE_ENTRY void omp_get_interop_type_desc_(const char** text, std::size_t* length) {
  give_to_fortran(omp_get_interop_type_desc(), text, length);
}

HEDDLE_ENTRY void omp_get_interop_str_(const char** text, std::size_t* length, const void* object,
                                       int property, int* code) {
  give_to_fortran(omp_get_interop_str(object, property, code), text, length);
}

}  // namespace heddle::openmp
