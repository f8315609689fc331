// Times kernels of stream_kernels.c on data of several sizes, for bench/memory_levels.py.
//
//     stream_timer SECONDS (LIBRARY KERNEL ARRAYS BYTES_AN_ITERATION DATA_BYTES)...
//
// Prints the clock in GHz, then the core cycles an iteration for each case. The cases take turns in windows
// of well under a millisecond, and a low quantile counts, since other users of the machine only ever add
// time.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { max_arrays = 4, max_windows = 20000, windows_a_turn = 8, line = 64, page = 4096, skew = 17 * line };
enum { windows_to_settle = 48, nanoseconds_to_settle = 10000000 };
enum { window_bytes = 4 << 20, largest_cached = 64 << 20, dram_over_caches = 16 };

typedef void Kernel(long n, char* a, char* b, char* c, char* d);

struct Case {
  Kernel* kernel;
  long arrays;
  long step;
  long bytes;
  int windows;
  double cycles[max_windows];
};

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1e9 + time.tv_nsec;
}

// From a chain of additions, which take a cycle each.
static double clock_ghz(void) {
  double best = 0;
  for (int attempt = 0; attempt < 3; ++attempt) {
    long value = 1;
    const double start = now();
    for (int round = 0; round < 200; ++round) {
#pragma GCC unroll 100
      for (int link = 0; link < 100; ++link) {
        value += value;
        __asm__ volatile("" : "+r"(value));
      }
    }
    const double ghz = 200 * 100 / (now() - start);
    if (ghz > best) best = ghz;
  }
  return best;
}

static int ascending(const void* left, const void* right) {
  return (*(const double*)left > *(const double*)right) - (*(const double*)left < *(const double*)right);
}

static double quantile(double* values, int count, double share) {
  qsort(values, count, sizeof *values, ascending);
  return values[(int)(share * count)];
}

// Near 1 both as a double and as two floats, so that no kernel meets a denormal.
static void fill(char* data, long bytes) {
  for (long word = 0; word < bytes / 8; ++word) ((unsigned long*)data)[word] = 0x3ff000003f800000;
}

// Data beyond the caches is walked a window at a time, from where the last case stopped.
static void take_turn(struct Case* timed, char* cached, char* uncached) {
  static long walked;
  static long laps;
  const int is_cached = timed->bytes <= largest_cached;
  const long span = is_cached ? timed->bytes : window_bytes;
  const long length = span / timed->arrays / page * page;
  const long passes = is_cached ? 1 + window_bytes / 4 / span : 1;
  // The first windows fill the caches with this kernel's lines. An L3 that resists scans admits them only
  // slowly, and vector code takes some milliseconds to reach its pace after scalar code.
  const int warm_up = is_cached ? windows_to_settle : (int)(timed->bytes / dram_over_caches / window_bytes);
  const double settled = now() + nanoseconds_to_settle;
  for (int window = -warm_up; window < windows_a_turn && timed->windows < max_windows; ++window) {
    if (window == 0 && now() < settled) window = -1;
    char* data = cached;
    if (!is_cached) {
      walked += window_bytes;
      // Each lap starts a line later. A long stride would else keep to so few lines that the L3 could hold
      // them.
      if (walked + window_bytes > timed->bytes) walked = ++laps % (page / line) * line;
      data = uncached + walked;
    }
    char* array[max_arrays];
    for (int index = 0; index < max_arrays; ++index)
      array[index] = data + index % timed->arrays * (length + skew);
    const long n = length / timed->step / 64 * 64;
    const double ghz = clock_ghz();
    const double start = now();
    for (long pass = 0; pass < passes; ++pass) timed->kernel(n, array[0], array[1], array[2], array[3]);
    if (window >= 0) timed->cycles[timed->windows++] = (now() - start) * ghz / (double)(passes * n);
  }
}

int main(int argc, char** argv) {
  const int count = (argc - 2) / 5;
  struct Case* cases = calloc(count, sizeof *cases);
  long most = largest_cached;
  for (int index = 0; index < count; ++index) {
    char** words = argv + 2 + 5 * index;
    struct Case* timed = &cases[index];
    timed->kernel = (Kernel*)dlsym(dlopen(words[0], RTLD_NOW), words[1]);
    timed->arrays = atol(words[2]);
    timed->step = atol(words[3]);
    timed->bytes = atol(words[4]);
    if (timed->kernel == NULL) return fprintf(stderr, "%s has no %s\n", words[0], words[1]), 1;
    if (timed->bytes > most) most = timed->bytes;
  }
  char* cached = aligned_alloc(page, 2L * largest_cached);
  char* uncached = aligned_alloc(page, most + window_bytes);
  if (cached == NULL || uncached == NULL) return fprintf(stderr, "out of memory\n"), 1;
  fill(uncached, most + window_bytes);

  static double clocks[max_windows];
  int readings = 0;
  const double end = now() + 1e9 * atof(argv[1]);
  do {
    for (int index = 0; index < count; ++index) {
      if (cases[index].bytes <= largest_cached) fill(cached, cases[index].bytes + 4 * page);
      take_turn(&cases[index], cached, uncached);
      if (readings < max_windows) clocks[readings++] = clock_ghz();
    }
  } while (now() < end);

  printf("%.3f\n", quantile(clocks, readings, 0.5));
  for (int index = 0; index < count; ++index)
    printf("%.4f\n", quantile(cases[index].cycles, cases[index].windows, 0.05));
  return 0;
}
