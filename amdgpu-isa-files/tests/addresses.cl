// Kernels with every kind of address that a compiler makes: calls, tables, variables and long
// branches.

#define APART __attribute__((noinline))

constant int primes[8] = {2, 3, 5, 7, 11, 13, 17, 19};
global int counter = 5;
global int zeros[300];
global int *global pointer = &zeros[7];
static global int hidden[4] = {1, 2, 3, 4};
global int *global hidden_pointer = &hidden[2];
__attribute__((visibility("default"))) global int shared = 9;
extern __attribute__((visibility("default"))) global int foreign;

static APART int early(int x) { return primes[x & 7] + hidden[x & 3]++; }
APART int late(int x);

kernel void first(global int *out, int n) {
  for (int i = 0; i < n; i++) {
    if (out[i] > counter)
      out[i] = early(out[i]) + late(i) + shared + foreign;
  }
}

kernel void second(global int *out, int n) {
  out[n] = *pointer + *hidden_pointer + zeros[n] + primes[n];
}

APART int late(int x) { return early(x) * counter; }
