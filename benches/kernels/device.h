// What the kernels need from a device library, on compiler builtins alone.
//
// The kernels exist to give the benchmarks compiler output with a realistic mix of instructions.
// They have never run. `cargo xtask kernels` compiles them into ../streams.
#pragma once
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define DEVICE static inline __attribute__((always_inline))
#define KERNEL kernel __attribute__((reqd_work_group_size(256, 1, 1))) void

enum { GroupSize = 256 };

DEVICE uint thread() { return __builtin_amdgcn_workitem_id_x(); }
DEVICE uint groupX() { return __builtin_amdgcn_workgroup_id_x(); }
DEVICE uint groupY() { return __builtin_amdgcn_workgroup_id_y(); }
DEVICE uint item() { return groupX() * GroupSize + thread(); }

DEVICE void synchronize() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

template <class Pointer> DEVICE uint atomicAdd(Pointer Counter, uint Amount) {
  return __scoped_atomic_fetch_add(Counter, Amount, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
}

template <class T> DEVICE T smaller(T A, T B) { return B < A ? B : A; }
template <class T> DEVICE T larger(T A, T B) { return A < B ? B : A; }
template <class T> DEVICE T squareRoot(T X) { return __builtin_elementwise_sqrt(X); }

struct Sum {
  template <class T> T operator()(T A, T B) const { return A + B; }
};
struct Largest {
  template <class T> T operator()(T A, T B) const { return larger(A, B); }
};

/// Combines one value from each thread of the group, and gives every thread the result.
template <class T, class Combine> DEVICE T reduceGroup(T Value, local T *Shared, Combine Op) {
  Shared[thread()] = Value;
  synchronize();
  for (uint Step = GroupSize / 2; Step > 0; Step /= 2) {
    if (thread() < Step)
      Shared[thread()] = Op(Shared[thread()], Shared[thread() + Step]);
    synchronize();
  }
  T Result = Shared[0];
  synchronize();
  return Result;
}

/// Sums 16 neighbouring lanes with DPP rotations.
DEVICE float sumRow(float X) {
  X += __builtin_amdgcn_update_dpp(0.0f, X, 0x128, 0xf, 0xf, true);
  X += __builtin_amdgcn_update_dpp(0.0f, X, 0x124, 0xf, 0xf, true);
  X += __builtin_amdgcn_update_dpp(0.0f, X, 0x122, 0xf, 0xf, true);
  return X + __builtin_amdgcn_update_dpp(0.0f, X, 0x121, 0xf, 0xf, true);
}
