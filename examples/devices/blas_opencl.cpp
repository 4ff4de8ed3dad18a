// Tile kernels in OpenCL C.
#include "devices/blas.hpp"
#include "devices/clblast.hpp"

namespace demo::on_opencl {
namespace {

constexpr long group = 8;
constexpr long block_rows = 8;
constexpr long block_cols = 4;

constexpr std::string_view source = R"(
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

// c += scale a b, where b(k, j) is b[k * b_down + j * b_across]. A work-item has 8 x 4 elements.
kernel void multiply(double scale, global const double* a, long a_offset, long lda,
                     global const double* b, long b_offset, long b_down, long b_across,
                     global double* c, long c_offset, long ldc,
                     long rows, long cols, long depth, int is_lower_only) {
  const long top = 8 * get_global_id(0), left = 4 * get_global_id(1);
  if (top >= rows || left >= cols || (is_lower_only && top + 7 < left)) return;
  a += a_offset + top;
  b += b_offset + left * b_across;
  c += c_offset + top + left * ldc;
  if (top + 8 <= rows && left + 4 <= cols && (!is_lower_only || top >= left + 3)) {
    double8 sum0 = 0, sum1 = 0, sum2 = 0, sum3 = 0;
    for (long k = 0; k < depth; ++k, a += lda, b += b_down) {
      const double8 column = (double8)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]);
      sum0 += column * b[0];
      sum1 += column * b[b_across];
      sum2 += column * b[2 * b_across];
      sum3 += column * b[3 * b_across];
    }
    const union { double8 columns[4]; double at[32]; } sums = {{sum0, sum1, sum2, sum3}};
    for (int n = 0; n < 32; ++n) c[n % 8 + n / 8 * ldc] += scale * sums.at[n];
    return;
  }
  for (long j = 0; j < 4 && left + j < cols; ++j)
    for (long i = 0; i < 8 && top + i < rows; ++i) {
      if (is_lower_only && top + i < left + j) continue;
      double sum = 0;
      for (long k = 0; k < depth; ++k) sum += a[i + k * lda] * b[k * b_down + j * b_across];
      c[i + j * ldc] += scale * sum;
    }
}

// x = x inverse(d'). A work-item has 8 rows.
kernel void solve(global const double* d, long d_offset, long ldd,
                  global double* x, long x_offset, long ldx, long rows, long cols) {
  const long top = 8 * get_global_id(0), height = rows - top < 8 ? rows - top : 8;
  d += d_offset;
  x += x_offset + top;
  for (long j = 0; j < cols; ++j) {
    for (long k = 0; k < j; ++k)
      for (long i = 0; i < height; ++i) x[i + j * ldx] -= x[i + k * ldx] * d[j + k * ldd];
    for (long i = 0; i < height; ++i) x[i + j * ldx] /= d[j + j * ldd];
  }
}

// d = its lower Cholesky factor, by one work-group.
kernel void factorise(global double* d, long offset, long ld, long order) {
  const long first = get_local_id(0), step = get_local_size(0);
  d += offset;
  for (long j = 0; j < order; ++j) {
    for (long i = j + first; i < order; i += step) {
      double sum = 0;
      for (long k = 0; k < j; ++k) sum += d[i + k * ld] * d[j + k * ld];
      d[i + j * ld] -= sum;
    }
    barrier(CLK_GLOBAL_MEM_FENCE);
    const double pivot = sqrt(d[j + j * ld]);
    barrier(CLK_GLOBAL_MEM_FENCE);
    for (long i = j + first; i < order; i += step) d[i + j * ld] /= pivot;
    barrier(CLK_GLOBAL_MEM_FENCE);
  }
})";

long blocks_in(long extent, long block) { return (extent + block - 1) / block; }

enum class Form : std::uint8_t { plain, transposed, transposed_and_lower };

void multiply(heddle::opencl_queue& queue, double scale, ConstTile a, ConstTile b, Form form,
              Tile c) {
  const heddle::opencl_range blocks(blocks_in(c.rows, block_rows), blocks_in(c.cols, block_cols));
  const long down = form == Form::plain ? 1 : b.ld;
  const long across = form == Form::plain ? b.ld : 1;
  queue.launch({source, "multiply"}, blocks.in_groups_of(group, group), scale, a, a.ld, b, down,
               across, c, c.ld, c.rows, c.cols, a.cols, form == Form::transposed_and_lower ? 1 : 0);
}

}  // namespace

void potrf(heddle::opencl_queue& queue, Tile d, long /*first_row*/) {
  constexpr long items = group * group;
  queue.launch({source, "factorise"}, heddle::opencl_range(items).in_groups_of(items), d, d.ld,
               d.rows);
}

void trsm(heddle::opencl_queue& queue, ConstTile d, Tile x) {
  if (!clblast::trsm(queue, d, x)) {
    const heddle::opencl_range blocks(blocks_in(x.rows, block_rows));
    queue.launch({source, "solve"}, blocks.in_groups_of(group), d, d.ld, x, x.ld, x.rows, x.cols);
  }
}

void syrk(heddle::opencl_queue& queue, ConstTile x, Tile c) {
  if (!clblast::syrk(queue, x, c)) {
    multiply(queue, -1, x, x, Form::transposed_and_lower, c);
  }
}

void gemm(heddle::opencl_queue& queue, ConstTile x, ConstTile y, Tile c) {
  if (!clblast::gemm(queue, -1, x, y, true, c)) {
    multiply(queue, -1, x, y, Form::transposed, c);
  }
}

void add_product(heddle::opencl_queue& queue, ConstTile a, ConstTile b, Tile c) {
  if (!clblast::gemm(queue, 1, a, b, false, c)) {
    multiply(queue, 1, a, b, Form::plain, c);
  }
}

}  // namespace demo::on_opencl
