// Kernels with calls and global variables, whose code needs every kind of relocation.

#define SHARED __attribute__((visibility("default")))
#define CALLED __attribute__((noinline))

constant int Table[4] = {1, 2, 3, 5};
global int Counter = 5;
global int Zeros[1024];
global int *global Pointer = &Counter;
global int *constant Pointers[2] = {&Counter, &Zeros[5]};
SHARED global long Exported = 7;
SHARED extern global int Imported;
SHARED float importedFunction(float Value);

CALLED float scale(float Value) { return Value * Table[(int)Value & 3]; }

CALLED static float offset(float Value, int Index) {
  volatile float Stack[8];
  Stack[Index & 7] = Value;
  return Stack[3] + Zeros[Index];
}

CALLED __attribute__((weak)) int fibonacci(int Index) {
  return Index < 2 ? Index : fibonacci(Index - 1) + fibonacci(Index - 2);
}

kernel void callsKnownFunctions(global float *Out, float Value) {
  Out[0] = scale(Value) + offset(Value, Counter) + *Pointer + Exported;
}

// Its register counts are expressions over symbols that are set only at the end.
kernel void callsAnything(global float *Out, int Index) {
  Out[Index] = importedFunction(Out[0]) + fibonacci(Index) + Imported + *Pointers[Index];
}
