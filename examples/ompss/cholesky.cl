#pragma OPENCL EXTENSION cl_khr_fp64 : enable

__kernel void update_opencl(int n, __global const double* a, __global const double* b, __global double* c) {
  const int i = get_global_id(0), j = get_global_id(1);
  if (i < n && j < n) {
    double sum = 0;
    for (int k = 0; k < n; ++k) {
      sum += a[i + k * n] * b[j + k * n];
    }
    c[i + j * n] -= sum;
  }
}
