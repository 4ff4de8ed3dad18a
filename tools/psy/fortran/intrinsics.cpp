#include "fortran/intrinsics.hpp"

#include "fortran/text.hpp"

namespace heddle::psy {
namespace {

std::set<std::string_view> set_of(std::string_view names) {
  const std::vector<std::string_view> words = split(names, " ");
  return {words.begin(), words.end()};
}

}  // namespace

bool is_inquiry(std::string_view name) {
  static const auto names = set_of(
      "bit_size digits epsilon huge kind lbound len maxexponent minexponent precision radix range "
      "rank shape size storage_size tiny ubound");
  return names.contains(name);
}

bool is_transcendental(std::string_view name) {
  static const auto names = set_of(
      "acos acosh alog alog10 asin asinh atan atan2 atanh cos cosh dacos dasin datan datan2 dcos "
      "dcosh dexp dlog dlog10 dsin dsinh dtan dtanh erf erfc exp gamma hypot log log10 log_gamma "
      "sin sinh tan tanh");
  return names.contains(name);
}

bool is_intrinsic(std::string_view name) {
  static const auto others = set_of(
      "abs achar adjustl adjustr aimag aint all allocated amax1 amin1 anint any associated btest "
      "ceiling char cmplx conjg count cshift dabs dble dfloat dim dmax1 dmin1 dot_product dprod "
      "dsign dsqrt eoshift exponent findloc float floor fraction iabs iachar iand ibclr ibits "
      "ibset "
      "ichar idint idnint ieor index int ior ishft isign isnan len_trim logical matmul max max0 "
      "maxloc maxval merge min min0 minloc minval mod modulo nearest nint norm2 not pack popcnt "
      "present product real repeat reshape scale scan selected_int_kind selected_real_kind shiftl "
      "shiftr sign sngl spacing spread sqrt sum transfer transpose trim unpack verify");
  return others.contains(name) || is_inquiry(name) || is_transcendental(name);
}

}  // namespace heddle::psy
