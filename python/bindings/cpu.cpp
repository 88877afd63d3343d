// Which instruction sets this processor and its operating system support. This module is built for
// the baseline, and uses Python's C interface directly so that it compiles in an instant.
#include <Python.h>

#if defined(_M_X64) && !defined(__GNUC__)
#include <intrin.h>
#endif

namespace {

struct Support {
  bool avx2 = false, avx512 = false;
};

Support detect() {
#if defined(__x86_64__) && defined(__GNUC__)
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  return {avx2, avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                    __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw")};
#elif defined(_M_X64)
  const auto has = [](unsigned long long bits, unsigned long long wanted) {
    return (bits & wanted) == wanted;
  };
  constexpr unsigned kFmaXsaveAvx = 0x18001000, kAvx2 = 0x20, kAvx512FDqCdBwVl = 0xd0030000;
  constexpr unsigned kYmmSaved = 0x6, kZmmSaved = 0xe6;
  int basic[4], extended[4];
  __cpuid(basic, 1);
  if (!has(unsigned(basic[2]), kFmaXsaveAvx)) return {};
  __cpuidex(extended, 7, 0);
  const bool avx2 = has(_xgetbv(0), kYmmSaved) && has(unsigned(extended[1]), kAvx2);
  return {avx2, avx2 && has(_xgetbv(0), kZmmSaved) && has(unsigned(extended[1]), kAvx512FDqCdBwVl)};
#else
  return {};
#endif
}

PyObject* supported(PyObject*, PyObject*) {
  const Support support = detect();
  if (support.avx512) return Py_BuildValue("[sss]", "avx512", "avx2", "baseline");
  return support.avx2 ? Py_BuildValue("[ss]", "avx2", "baseline")
                      : Py_BuildValue("[s]", "baseline");
}

PyMethodDef methods[] = {
    {"supported", supported, METH_NOARGS, "The usable instruction sets, best first."}, {}};
PyModuleDef definition = {
    PyModuleDef_HEAD_INIT, "_cpu", nullptr, 0, methods, nullptr, nullptr, nullptr, nullptr};

}  // namespace

PyMODINIT_FUNC PyInit__cpu() { return PyModule_Create(&definition); }
