! The modes, for each type that they take.

module heddle_modes_of_objects
#include "modes.inc"
end module

module heddle_modes_of_int32
#define ELEMENT integer(c_int32_t)
#define TYPE_CODE type_int32
#define POINT "heddle_fortran_point_int32"
#include "modes.inc"
end module

module heddle_modes_of_int64
#define ELEMENT integer(c_int64_t)
#define TYPE_CODE type_int64
#define POINT "heddle_fortran_point_int64"
#include "modes.inc"
end module

module heddle_modes_of_float
#define ELEMENT real(c_float)
#define TYPE_CODE type_float
#define POINT "heddle_fortran_point_float"
#include "modes.inc"
end module

module heddle_modes_of_double
#define ELEMENT real(c_double)
#define TYPE_CODE type_double
#define POINT "heddle_fortran_point_double"
#include "modes.inc"
end module

module heddle_modes_of_float_complex
#define ELEMENT complex(c_float_complex)
#define TYPE_CODE type_float_complex
#define POINT "heddle_fortran_point_float_complex"
#include "modes.inc"
end module

module heddle_modes_of_double_complex
#define ELEMENT complex(c_double_complex)
#define TYPE_CODE type_double_complex
#define POINT "heddle_fortran_point_double_complex"
#include "modes.inc"
end module
