// Launches as the 2012 paper writes them, and kernels that are called as functions. It needs a GPU.
#include <cstdio>
#include <vector>

template <class T>
__global__ void scale(T factor, const T* from, T* to, int first, int last) {
  const int i = first + static_cast<int>((blockIdx.x * blockDim.x) + threadIdx.x);
  __syncthreads();
  if (i <= last) {
    to[i - first] = factor * from[i];
  }
}

#pragma oss task device(cuda) ndrange(1, n, 64) inout([n] v)
__global__ void add_index(int n, float* v) {
  const int i = static_cast<int>((blockIdx.x * blockDim.x) + threadIdx.x);
  if (i < n) {
    v[i] += static_cast<float>(i);
  }
}

#ifdef _OMPSS
void scale_all(int n, float input[n], float output[n]) {
#else
void scale_all(int n, float* input, float* output) {
#endif
  for (int first = 0; first < n; first += 300) {
    const int last = first + 300 > n ? n - 1 : first + 299;
#pragma omp target device(cuda) copy_deps
#pragma omp task output(output[first : last]) input(input[0 : n - 1])
    scale<<<3, 128>>>(2.0F, input, &output[first], first, last);
  }
}

int main() {
  constexpr int n = 1000;
  std::vector<float> x(n, 1);
  std::vector<float> y(n);
  add_index(n, x.data());
  scale_all(n, x.data(), y.data());
  add_index(n, y.data());
#pragma omp taskwait
  for (int i = 0; i < n; ++i) {
    if (y[i] != static_cast<float>((3 * i) + 2)) {
      return std::printf("element %d is %g\n", i, y[i]);
    }
  }
}
