/* Numbers in the text form of a .x file. printf would follow the program's locale, and is slow. */
#include "d3dx9/xfile/write.h"
#include <math.h>

static const uint64_t powers[] = {
    1,         10,         100,         1000,         10000,         100000,         1000000,         10000000,
    100000000, 1000000000, 10000000000, 100000000000, 1000000000000, 10000000000000, 100000000000000, 1000000000000000};

/* Writes exactly `count` digits. */
ALWAYS_INLINE char *print_digits(char *to, uint64_t value, int count) {
    for (int i = count - 1; i >= 0; i--, value /= 10) to[i] = (char)('0' + value % 10);
    return to + count;
}

char *xfile_print_integer(char *to, uint64_t value) {
    int count = 1;
    while (count < (int)COUNT_OF(powers) && value >= powers[count]) count++;
    return print_digits(to, value, count);
}

/* Writes `scaled` divided by 10 to the power of `decimals`. */
ALWAYS_INLINE char *print_fixed(char *to, int64_t scaled, int decimals) {
    to = xfile_print_integer(to, scaled / powers[decimals]);
    *to++ = '.';
    return print_digits(to, scaled % powers[decimals], decimals);
}

/* Writes `size`, which is not negative, in scientific notation. The .x format has no NaN or infinity, so they become 0
 * and 1e309. */
static char *print_with_exponent(char *to, double size, int decimals) {
    if (!(size > 0)) return print_fixed(to, 0, 6);
    int exponent = isinf(size) ? 309 : (int)floor(log10(size));
    double mantissa = isinf(size) ? 1 : size / pow(10, MAX(exponent, -307));
    exponent = MAX(exponent, -307);

    to = print_fixed(to, (int64_t)(mantissa * (double)powers[decimals] + 0.5), decimals);
    *to++ = 'e';
    *to++ = exponent < 0 ? '-' : '+';
    return xfile_print_integer(to, exponent < 0 ? -exponent : exponent);
}

char *xfile_print_float(char *to, float value) {
    if (signbit(value)) *to++ = '-';
    float size = fabsf(value);
    if (!(size < 1e9f)) return print_with_exponent(to, size, 8);

    /* Six decimals are customary, and are enough for a number that came from a text file. */
    int64_t scaled = (int64_t)(size * 1e6 + 0.5);
    if ((float)((double)scaled / 1e6) == size) return print_fixed(to, scaled, 6);
    scaled = (int64_t)(size * 1e9 + 0.5);
    if ((float)((double)scaled / 1e9) == size) return print_fixed(to, scaled, 9);
    if (size >= 1e-4f) return print_fixed(to, (int64_t)(size * 1e12 + 0.5), 12);
    return print_with_exponent(to, size, 8);
}

char *xfile_print_double(char *to, double value) {
    if (signbit(value)) *to++ = '-';
    double size = fabs(value);
    int64_t scaled = size < 1e9 ? (int64_t)(size * 1e6 + 0.5) : 0;
    return (double)scaled / 1e6 == size ? print_fixed(to, scaled, 6) : print_with_exponent(to, size, 15);
}
