/* What LAPACK's compiled Fortran calls, beyond the C library. Flang's own runtime library is not built for this target. */

#include <complex.h>
#include <math.h>
#include <stdio.h>

/* Reports a bad argument and returns, as OpenBLAS does, so that the caller gets `info` and Python can raise an error. */
void xerbla_(const char *routine, const int *argument, long long length) {
  printf(" ** On entry to %.*s parameter number %2d had an illegal value\n", (int)length, routine, *argument);
}

int _FortranAExponent8_4(double x) {
  int exponent;
  frexp(x, &exponent);
  return isfinite(x) ? exponent : __INT_MAX__;
}

int _FortranAExponent4_4(float x) { return _FortranAExponent8_4(x); }

/* Flang passes a complex number as its two parts, and C passes its address. */
double flang_cabs(double re, double im) { return hypot(re, im); }
float flang_cabsf(float re, float im) { return hypotf(re, im); }
double complex flang_csqrt(double re, double im) { return csqrt(CMPLX(re, im)); }
float complex flang_csqrtf(float re, float im) { return csqrtf(CMPLXF(re, im)); }
double complex flang_cexp(double re, double im) { return cexp(CMPLX(re, im)); }
float complex flang_cexpf(float re, float im) { return cexpf(CMPLXF(re, im)); }
