// The kernels of bench/memory_levels.py, which compiles them both scalar and vectorized. Each makes `n`
// iterations. `cqa calibrate` uses none of them.
#define KERNEL(name, type)                                                              \
  __attribute__((noinline)) void name(long n, type* restrict a, const type* restrict b, \
                                      const type* restrict c, const type* restrict d)
#define EACH for (long i = 0; i < n; ++i)

KERNEL(triad, double) {
  EACH a[i] = b[i] + 0.5 * c[i];
}
KERNEL(schoenauer, double) {
  EACH a[i] = b[i] + c[i] * d[i];
}
KERNEL(daxpy, double) {
  EACH a[i] += 1e-9 * b[i];
}
KERNEL(scale, double) {
  EACH a[i] = 0.5 * b[i];
}
KERNEL(dot, double) {
  double sum = 0;
  EACH sum += a[i] * b[i];
  a[0] = 1 + 1e-30 * sum;
}
KERNEL(stencil3, double) {
  EACH a[i] = 0.25 * (b[i] + b[i + 2]) + 0.5 * b[i + 1];
}
KERNEL(stride16, double) {
  EACH a[16 * i] = 0.5 * b[16 * i];
}
KERNEL(polynomial, double) {
  EACH {
    double value = 0.1;
#pragma GCC unroll 16
    for (int power = 0; power < 16; ++power) value = value * b[i] + 0.01 * power;
    a[i] = value;
  }
}

KERNEL(saxpby, float) {
  EACH a[i] = 0.25F * a[i] + 0.75F * b[i];
}
KERNEL(add, float) {
  EACH a[i] = b[i] + c[i];
}
KERNEL(distance, float) {
  float sum = 0;
  EACH sum += (a[i] - b[i]) * (a[i] - b[i]) * c[i];
  a[0] = 1 + 1e-30F * sum;
}
KERNEL(multiply_add, double) {
  EACH a[i] += 1e-9 * b[i] * c[i] * d[i];
}
KERNEL(stencil5, float) {
  EACH a[i] = 0.2F * (b[i] + b[i + 1] + b[i + 2] + b[i + 3] + b[i + 4]);
}
KERNEL(stride4, double) {
  EACH a[4 * i] += 1e-9 * b[4 * i];
}
KERNEL(stride24, double) {
  EACH a[24 * i] = b[24 * i] + c[24 * i];
}
KERNEL(quotient, double) {
  EACH a[i] = b[i] / c[i];
}

KERNEL(stencil7, double) {
  EACH a[i] = 0.125 * (b[i] + b[i + 1] + b[i + 2] + b[i + 4] + b[i + 5] + b[i + 6]) + 0.25 * b[i + 3];
}
KERNEL(divergence, double) {
  EACH a[i] = b[i + 1] - b[i] + c[i + 1] - c[i] + d[i];
}
KERNEL(relax, float) {
  EACH a[i] = 0.5F * a[i] + 0.25F * (b[i] + b[i + 2]);
}
KERNEL(negate, double) {
  EACH a[i] = -a[i];
}
KERNEL(fill, double) {
  EACH a[i] = 1.5;
}
KERNEL(norm, float) {
  float sum = 0;
  EACH sum += a[i] * a[i];
  a[0] = 1 + 1e-30F * sum;
}
KERNEL(rotate, double) {
  EACH {
    a[2 * i] = 0.6 * b[2 * i] - 0.8 * b[2 * i + 1];
    a[2 * i + 1] = 0.8 * b[2 * i] + 0.6 * b[2 * i + 1];
  }
}
KERNEL(blend, float) {
  EACH a[i] = b[i] * d[i] + c[i] * (1 - d[i]);
}
KERNEL(stride12, double) {
  EACH a[12 * i] = b[12 * i] * c[12 * i];
}
KERNEL(stride40, double) {
  EACH a[40 * i] += 1e-9 * b[40 * i];
}
