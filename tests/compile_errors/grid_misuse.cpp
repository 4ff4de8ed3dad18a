// As misuse.cpp, for grid models.
#include <heddle/grid/elements.hpp>
#include <heddle/grid/kernel.hpp>

using namespace heddle::grid;

void slope(writes<u_field> s, reads<t_field, west> h) { s() = h() - h(west); }

#if defined(undeclared_neighbour)  // reads a neighbour that it has not declared
void wrong(writes<u_field> s, reads<t_field, west> h) { s() = h(east); }
#elif defined(undeclared_corner)     // reads a neighbour that it has not declared
void wrong(writes<u_field> s, reads<t_field, cross<2> > h) { s() = h(north_east); }
#elif defined(table_without_braces)  // const
constexpr basis<w0<>, gauss<2> > table;
#elif defined(undeclared_cell)       // reads a neighbour that it has not declared
void wrong(reads<column<field<w3<> > > > h, sum total) { total += h.across(0)(0, 0); }
#elif defined(writing_read_field)    // (lvalue required|not assignable)
void wrong(reads<t_field> h) { h() = 0; }
#elif defined(updating_shared_dofs)  // cells share the dofs of a continuous space
void wrong(updates<column<field<w0<> > > > h) { h(0, 0) = 0; }
#endif

#if defined(view_as_scalar)  // no pointers or views
void weigh(updates<t_field> h, std::span<const double> weights) { h() *= weights[0]; }
void wrong(t_field& h) { invoke(kernel<weigh>(h, std::span<const double>())); }
#endif

void misuse(u_field& s, [[maybe_unused]] v_field& v, [[maybe_unused]] const u_field& constant,
            const t_field& h) {
  invoke(kernel<slope>(s, h));
#if defined(wrong_points)  // this field is on other points
  invoke(kernel<slope>(v, h));
#elif defined(writing_const_field)  // the kernel writes this field, but it is const
  invoke(kernel<slope>(constant, h));
#endif
}
