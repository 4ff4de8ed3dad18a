// HEDDLE_TYPE_OF(x) gives the code that heddle_operator() has for the type of x, or -1.
//
// Like the other headers for generated code, it includes nothing of the C library. That code comes
// before the user's own, whose feature macros must still count.
#ifndef HEDDLE_DETAIL_TYPE_CODES_H
#define HEDDLE_DETAIL_TYPE_CODES_H

#include <heddle/heddle.h>

#define HEDDLE_CHAR ((char)-1 < 0 ? HEDDLE_INT8 : HEDDLE_UINT8)

#ifndef __cplusplus

// clang-format off
#define HEDDLE_TYPE_OF(x) (__extension__ _Generic((x),                                       \
    _Bool: HEDDLE_BOOL, char: HEDDLE_CHAR,                                                   \
    signed char: HEDDLE_INT8, short: HEDDLE_INT16, int: HEDDLE_INT32,                        \
    long: HEDDLE_INT64, long long: HEDDLE_INT64,                                             \
    unsigned char: HEDDLE_UINT8, unsigned short: HEDDLE_UINT16, unsigned: HEDDLE_UINT32,     \
    unsigned long: HEDDLE_UINT64, unsigned long long: HEDDLE_UINT64,                         \
    float: HEDDLE_FLOAT, double: HEDDLE_DOUBLE, long double: HEDDLE_LONG_DOUBLE,             \
    float _Complex: HEDDLE_FLOAT_COMPLEX, double _Complex: HEDDLE_DOUBLE_COMPLEX, default: -1))
// clang-format on

#else

#define HEDDLE_TYPE_OF(x) ::heddle_types::code(static_cast<__typeof__(&(x))>(nullptr))

namespace heddle_types {

constexpr int code(const volatile void* /*other*/) { return -1; }
constexpr int code(const bool* /*type*/) { return HEDDLE_BOOL; }
constexpr int code(const char* /*type*/) { return HEDDLE_CHAR; }
constexpr int code(const signed char* /*type*/) { return HEDDLE_INT8; }
constexpr int code(const short* /*type*/) { return HEDDLE_INT16; }
constexpr int code(const int* /*type*/) { return HEDDLE_INT32; }
constexpr int code(const long* /*type*/) { return HEDDLE_INT64; }
constexpr int code(const long long* /*type*/) { return HEDDLE_INT64; }
constexpr int code(const unsigned char* /*type*/) { return HEDDLE_UINT8; }
constexpr int code(const unsigned short* /*type*/) { return HEDDLE_UINT16; }
constexpr int code(const unsigned* /*type*/) { return HEDDLE_UINT32; }
constexpr int code(const unsigned long* /*type*/) { return HEDDLE_UINT64; }
constexpr int code(const unsigned long long* /*type*/) { return HEDDLE_UINT64; }
constexpr int code(const float* /*type*/) { return HEDDLE_FLOAT; }
constexpr int code(const double* /*type*/) { return HEDDLE_DOUBLE; }
constexpr int code(const long double* /*type*/) { return HEDDLE_LONG_DOUBLE; }

constexpr int complex_of(int part) {
  return part == HEDDLE_FLOAT    ? HEDDLE_FLOAT_COMPLEX
         : part == HEDDLE_DOUBLE ? HEDDLE_DOUBLE_COMPLEX
                                 : -1;
}

/// For std::complex.
template <class T>
constexpr auto code(const T* number) -> decltype(number->imag(), 0) {
  return complex_of(code(static_cast<const typename T::value_type*>(nullptr)));
}

}  // namespace heddle_types

#endif
#endif
