// The functions that generated shaders call, in GLSL ES 3.00. Each starts in the first column, and
// stands after those it calls. The primitive `op` is `op_f` on floats and `op_i` on int32 and bool.
// transcendental.glsl continues this file.
//
// Drivers may assume that there is no NaN, reorder arithmetic, and be vague in their built-in
// functions. So special values are told by their bits, and the functions are our own.

// ---- Bits and masks. A mask is -1 where it holds, and 0 elsewhere.

ivec4 bits(vec4 x) { return floatBitsToInt(x); }
vec4 floats(ivec4 x) { return intBitsToFloat(x); }

// The same value, of which the compiler knows nothing, since it can't tell that ZERO is zero.
vec4 keep(vec4 x) { return floats(bits(x) ^ ZERO); }

ivec4 mask(bvec4 holds) { return -ivec4(holds); }
ivec4 choose(ivec4 m, ivec4 a, ivec4 b) { return (a & m) | (b & ~m); }
vec4 choose(ivec4 m, vec4 a, vec4 b) { return floats(choose(m, bits(a), bits(b))); }
ivec4 below(ivec4 a, ivec4 b) { return mask(lessThan(a, b)); }
ivec4 matches(ivec4 a, ivec4 b) { return mask(equal(a, b)); }

ivec4 magnitude(vec4 x) { return bits(x) & 0x7fffffff; }
ivec4 negative(vec4 x) { return bits(x) >> 31; }
ivec4 exceeds(vec4 x, float limit) { return below(ivec4(floatBitsToInt(limit)), magnitude(x)); }
ivec4 isNan(vec4 x) { return below(ivec4(0x7f800000), magnitude(x)); }
ivec4 isInfinite(vec4 x) { return matches(magnitude(x), ivec4(0x7f800000)); }
ivec4 isFinite(vec4 x) { return below(magnitude(x), ivec4(0x7f800000)); }
// A denormal counts as zero, as it does in most GPUs' arithmetic.
ivec4 isZero(vec4 x) { return below(magnitude(x), ivec4(0x00800000)); }
vec4 infinity() { return floats(ivec4(0x7f800000) ^ ZERO); }
vec4 nanWhere(ivec4 m, vec4 x) { return floats(bits(x) | (m & 0x7fc00000)); }
vec4 flipWhere(ivec4 m, vec4 x) { return floats(bits(x) ^ (m << 31)); }
vec4 withSignOf(vec4 signs, vec4 x) { return flipWhere(negative(signs), floats(magnitude(x))); }
// Integers in the order of the floats.
ivec4 ordered(vec4 x) { return (magnitude(x) ^ negative(x)) - negative(x); }

// ---- Indexing

// i / d for i >= 0: dividing integers is slow on every driver. The reciprocal is a little low, so
// a first estimate falls short. What is left is then small, or less than 2 * d.
ivec4 quotient(ivec4 i, int d, int reciprocal) {
  ivec4 q = ivec4(vec4(i) * intBitsToFloat(reciprocal));
  ivec4 rest = i - q * d;
  return q + max(ivec4((vec4(rest) + 0.5) * intBitsToFloat(reciprocal)), ivec4(greaterThanEqual(rest, ivec4(d))));
}
int quotient(int i, int d, int reciprocal) { return quotient(ivec4(i), d, reciprocal).x; }
// The remainder, with the quotient left in `i`.
int takeDigit(inout int i, int d, int reciprocal) {
  int whole = i;
  i = quotient(i, d, reciprocal);
  return whole - i * d;
}
// Whether d divides i, which may be negative. If so the quotient is left in `i`.
bool dividesInto(inout int i, int d, int reciprocal) {
  int q = abs(i);
  int rest = takeDigit(q, d, reciprocal);
  i = i < 0 ? -q : q;
  return rest == 0;
}
// For the elements of one texel, which are so close that one true division serves them all.
ivec4 quotientOfTexel(ivec4 i, int d, int reciprocal) {
  int q = quotient(i.x, d, reciprocal);
  return q + ivec4(greaterThanEqual(i, ivec4(q * d + d)));
}
ivec4 quotientOfTexelByFew(ivec4 i, int d, int reciprocal) {
  int q = quotient(i.x, d, reciprocal);
  return q + ivec4((vec4(i - q * d) + 0.5) * intBitsToFloat(reciprocal));
}
// For i below 2^23 and d a multiple of 4, where rounding can't reach from a texel's middle to its edge.
int quotientOfSmall(int i, int reciprocal) { return int(float((i & ~3) + 2) * intBitsToFloat(reciprocal)); }

// Sampling a texel's middle is as exact as texelFetch, gives some other texel when out of bounds, and
// is much faster on llvmpipe, which for texelFetch works out a mip level lane by lane.
ivec4 fetchAt(isampler2D t, ivec2 at) { return textureLod(t, (vec2(at) + 0.5) * (1.0 / vec2(textureSize(t, 0))), 0.0); }
ivec4 fetch(isampler2D t, int shift, int texel) { return fetchAt(t, ivec2(texel & ((1 << shift) - 1), texel >> shift)); }
// The four elements from i + 4 * n on. Calls that differ only in n share their fetches.
ivec4 fetchFrom(isampler2D t, int shift, int i, int n) {
  ivec4 low = fetch(t, shift, (i >> 2) + n);
  ivec4 high = fetch(t, shift, (i >> 2) + (n + 1));
  ivec4 even = (i & 2) == 0 ? low : ivec4(low.zw, high.xy);
  return (i & 1) == 0 ? even : ivec4(even.yzw, (i & 2) == 0 ? high.x : high.z);
}
int lane(ivec4 v, int i) {
  ivec2 pair = (i & 2) == 0 ? v.xy : v.zw;
  return (i & 1) == 0 ? pair.x : pair.y;
}
ivec4 lane(ivec4 v, ivec4 i) { return ivec4(lane(v, i.x), lane(v, i.y), lane(v, i.z), lane(v, i.w)); }
int pick(isampler2D t, int shift, int i) { return lane(fetch(t, shift, i >> 2), i); }
ivec4 pick(isampler2D t, int shift, ivec4 i) {
  return ivec4(pick(t, shift, i.x), pick(t, shift, i.y), pick(t, shift, i.z), pick(t, shift, i.w));
}
// For indices that differ by less than four, and so lie in two texels at most.
ivec4 pickClose(isampler2D t, int shift, ivec4 i) {
  int first = min(min(i.x, i.y), min(i.z, i.w)) >> 2;
  int last = max(max(i.x, i.y), max(i.z, i.w)) >> 2;
  return choose(matches(i >> 2, ivec4(first)), lane(fetch(t, shift, first), i), lane(fetch(t, shift, last), i));
}

// ---- Integers

ivec4 add_i(ivec4 a, ivec4 b) { return ivec4(uvec4(a) + uvec4(b)); }
ivec4 sub_i(ivec4 a, ivec4 b) { return ivec4(uvec4(a) - uvec4(b)); }
ivec4 mul_i(ivec4 a, ivec4 b) { return ivec4(uvec4(a) * uvec4(b)); }
ivec4 squaredDifference_i(ivec4 a, ivec4 b) { return mul_i(sub_i(a, b), sub_i(a, b)); }
ivec4 maximum_i(ivec4 a, ivec4 b) { return max(a, b); }
ivec4 minimum_i(ivec4 a, ivec4 b) { return min(a, b); }
ivec4 bitwiseAnd_i(ivec4 a, ivec4 b) { return a & b; }
ivec4 neg_i(ivec4 x) { return sub_i(ivec4(0), x); }
ivec4 abs_i(ivec4 x) { return sub_i(x ^ (x >> 31), x >> 31); }
ivec4 floor_i(ivec4 x) { return x; }
ivec4 round_i(ivec4 x) { return x; }

// GLSL leaves division of negative numbers undefined.
ivec4 floorDiv_i(ivec4 a, ivec4 b) {
  ivec4 byZero = matches(b, ivec4(0));
  uvec4 dividend = uvec4(abs_i(a));
  uvec4 divisor = uvec4(abs_i(b | byZero));
  uvec4 q = dividend / divisor;
  ivec4 inexact = mask(notEqual(q * divisor, dividend));
  return choose((a ^ b) >> 31, sub_i(inexact, ivec4(q)), ivec4(q)) & ~byZero;
}
ivec4 div_i(ivec4 a, ivec4 b) { return floorDiv_i(a, b); }
ivec4 mod_i(ivec4 a, ivec4 b) { return sub_i(a, mul_i(floorDiv_i(a, b), b)) & ~matches(b, ivec4(0)); }

ivec4 pow_i(ivec4 a, ivec4 b) {
  ivec4 result = ~((b >> 31) & ~matches(abs_i(a), ivec4(1))) & 1;
  for (uvec4 left = uvec4(b); left != uvec4(0); left >>= 1) {
    result = choose(-ivec4(left & 1u), mul_i(result, a), result);
    a = mul_i(a, a);
  }
  return result;
}

// ---- Comparisons, choices and casts

ivec4 equal_i(ivec4 a, ivec4 b) { return ivec4(equal(a, b)); }
ivec4 notEqual_i(ivec4 a, ivec4 b) { return ivec4(notEqual(a, b)); }
ivec4 less_i(ivec4 a, ivec4 b) { return ivec4(lessThan(a, b)); }
ivec4 lessEqual_i(ivec4 a, ivec4 b) { return ivec4(lessThanEqual(a, b)); }
ivec4 equal_f(vec4 a, vec4 b) { return equal_i(ordered(a), ordered(b)) & ~isNan(a); }
ivec4 notEqual_f(vec4 a, vec4 b) { return equal_f(a, b) ^ 1; }
ivec4 less_f(vec4 a, vec4 b) { return less_i(ordered(a), ordered(b)) & ~(isNan(a) | isNan(b)); }
ivec4 lessEqual_f(vec4 a, vec4 b) { return lessEqual_i(ordered(a), ordered(b)) & ~(isNan(a) | isNan(b)); }
ivec4 where_i(ivec4 condition, ivec4 a, ivec4 b) { return choose(-condition, a, b); }
vec4 where_f(ivec4 condition, vec4 a, vec4 b) { return choose(-condition, a, b); }

ivec4 bool_i(ivec4 x) { return notEqual_i(x, ivec4(0)); }
ivec4 bool_f(vec4 x) { return bool_i(magnitude(x)); }
ivec4 int32_i(ivec4 x) { return x; }
ivec4 int32_f(vec4 x) {
  ivec4 outside = exceeds(x, 2147483520.0);
  return choose(outside, negative(x) ^ 0x7fffffff, ivec4(choose(outside, vec4(0), x))) & ~isNan(x);
}
vec4 float32_i(ivec4 x) { return vec4(x); }

// ---- Arithmetic on floats

vec4 add_f(vec4 a, vec4 b) { return a + b; }
vec4 sub_f(vec4 a, vec4 b) { return a - keep(b); }
vec4 mul_f(vec4 a, vec4 b) { return a * b; }
vec4 squaredDifference_f(vec4 a, vec4 b) { return sub_f(a, b) * sub_f(a, b); }
vec4 maximum_f(vec4 a, vec4 b) { return choose(-less_f(a, b) | isNan(b), b, a); }
vec4 minimum_f(vec4 a, vec4 b) { return choose(-less_f(b, a) | isNan(b), b, a); }
vec4 neg_f(vec4 x) { return flipWhere(ivec4(-1), x); }
vec4 abs_f(vec4 x) { return floats(magnitude(x)); }
vec4 floor_f(vec4 x) { return choose(exceeds(x, 8388608.0), x, floor(x)); }
vec4 round_f(vec4 x) {
  return choose(exceeds(x, 8388607.5), x, withSignOf(x, keep(abs_f(x) + 8388608.0) - 8388608.0));
}

vec4 leaky(vec4 x, vec4 slopes) { return choose(negative(x) & ~isZero(x), x * slopes, x); }
vec4 clamped(vec4 x, int low, int high) {
  return choose(isNan(x), x, min(max(x, intBitsToFloat(low)), intBitsToFloat(high)));
}

// a - q * b with no rounding, where q * b is close to a. Products of 12-bit halves are exact.
vec4 residual(vec4 a, vec4 q, vec4 b) {
  vec4 q1 = floats(bits(q) & ~0xfff);
  vec4 b1 = floats(bits(b) & ~0xfff);
  vec4 q2 = keep(q - q1);
  vec4 b2 = keep(b - b1);
  return keep(keep(keep(a - q1 * b1) - q1 * b2) - q2 * b1) - q2 * b2;
}
ivec4 isModerate(vec4 x) { return exceeds(x, 1e-22) & ~exceeds(x, 1e30); }

ivec4 isNormal(vec4 x) { return isFinite(x) & below(ivec4(0x7fffff), magnitude(x)); }
vec4 powerOfTwo(ivec4 n) { return floats((n + 127) << 23); }
vec4 withoutExponentWhere(ivec4 m, vec4 x) { return choose(m, floats(bits(x) & ~0x7f800000 | 0x3f800000), x); }

// A GPU multiplies by a reciprocal, which misses even 255 / 255, and underflows for a huge b. So
// this divides the significands, corrects that, and then puts the exponent back.
vec4 div_f(vec4 a, vec4 b) {
  ivec4 areNormal = isNormal(a) & isNormal(b);
  vec4 top = withoutExponentWhere(areNormal, a);
  vec4 bottom = withoutExponentWhere(isNormal(b), b);
  vec4 q = keep(top / bottom);
  ivec4 n = (magnitude(a) >> 23) - (magnitude(b) >> 23);
  vec4 exact = keep(q + residual(top, q, bottom) / bottom);
  return choose(areNormal, keep(exact * powerOfTwo(n >> 1)) * powerOfTwo(n - (n >> 1)), q);
}

vec4 sqrt_f(vec4 x) {
  vec4 root = keep(sqrt(abs_f(x)));
  root = choose(isModerate(x), root + residual(x, root, root) / (root + root), root);
  return nanWhere(negative(x) & ~isZero(x), choose(isZero(x) | ~isFinite(x), x, root));
}

// |a| mod |b|, exactly, in units of b's last place: long division, eight bits at a time.
uvec4 significand(vec4 x) { return uvec4(bits(x) & 0x7fffff | 0x800000); }
uvec4 restOfSignificands(vec4 a, vec4 b) {
  uvec4 rest = significand(a) % significand(b);
  ivec4 left = max((magnitude(a) >> 23) - (magnitude(b) >> 23), 0);
  for (; left != ivec4(0); left -= min(left, 8)) rest = (rest << min(left, 8)) % significand(b);
  return rest;
}
vec4 mod_f(vec4 a, vec4 b) {
  ivec4 opposed = negative(a) ^ negative(b);
  ivec4 rest = ivec4(restOfSignificands(a, b));
  rest = choose(opposed & below(ivec4(0), rest), ivec4(significand(b)) - rest, rest);
  vec4 y = keep(vec4(rest) * 1.1920929e-7) * floats(bits(b) & 0x7f800000);
  y = choose(below(magnitude(a), magnitude(b)), choose(opposed & ~isZero(a), a + b, a), y);
  return nanWhere(~isFinite(a) | isZero(b) | isNan(b), withSignOf(b, y));
}
// A quotient that is a denormal may be taken as zero, but the floor of a negative one is -1.
vec4 floorDiv_f(vec4 a, vec4 b) {
  vec4 quotient = div_f(a, b);
  vec4 magnified = div_f(keep(a * 4294967296.0), b);
  ivec4 isDenormal = isZero(quotient) & isFinite(magnified) & exceeds(magnified, 3.00926554e-36);
  return choose(isDenormal & negative(magnified), vec4(-1.0), floor_f(quotient));
}

// ---- Reductions. A state is two vectors: the result so far, and what a kind needs beside it.

// Kahan's summation: `lost` holds what rounding has taken from the total.
void addCarefully(inout ivec4 total, inout ivec4 lost, ivec4 term) {
  vec4 y = keep(floats(term) + floats(lost));
  vec4 next = keep(floats(total) + y);
  vec4 error = y - keep(next - floats(total));
  lost = bits(error) & isFinite(error);
  total = bits(next);
}

// A product with its exponent set apart, so that it can't overflow on the way.
vec4 takeExponent(vec4 x, inout ivec4 exponent) {
  ivec4 own = ((magnitude(x) >> 23) - 127) & isFinite(x) & ~isZero(x);
  exponent = clamp(exponent + own, -0x20000000, 0x20000000);
  return floats(bits(x) - (own << 23));
}
void multiplyCarefully(inout ivec4 total, inout ivec4 exponent, ivec4 term, ivec4 termExponent) {
  exponent += termExponent;
  vec4 factor = takeExponent(floats(term), exponent);
  total = bits(takeExponent(keep(floats(total) * factor), exponent));
}
ivec4 withExponent(ivec4 total, ivec4 exponent) {
  ivec4 n = clamp(exponent, -250, 250);
  return bits(keep(floats(total) * powerOfTwo(n >> 1)) * powerOfTwo(n - (n >> 1)));
}

// Keeps the value with the larger key, or of two equal ones that of the earlier row. A row of -1
// stands for no value.
void keepBest(inout ivec4 key, inout ivec4 row, ivec4 otherKey, ivec4 otherRow) {
  ivec4 better = below(key, otherKey) | (matches(key, otherKey) & below(otherRow, row)) | (row >> 31);
  better &= ~(otherRow >> 31);
  key = choose(better, otherKey, key);
  row = choose(better, otherRow, row);
}
