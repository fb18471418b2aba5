// Transcendental functions, by the same methods as on the CPU. This file continues library.glsl, and
// keeps to its rules. `#polynomials` stands for the series, which library.cpp writes.

#polynomials

vec4 held(vec4 x, float low, float high) {
  return choose(negative(x), choose(exceeds(x, -low), vec4(low), x), choose(exceeds(x, high), vec4(high), x));
}

// exp(x) = 2^n * (1 + the result).
vec4 splitExp(vec4 x, out ivec4 n) {
  vec4 whole = floor(x * 1.442695041 + 0.5);
  n = ivec4(whole);
  vec4 r = minusLn2s(x, whole);
  return keep(r + keep(r * r * expm1Series(r)));
}
vec4 exp_f(vec4 x) {
  ivec4 n;
  vec4 q = splitExp(held(x, -105.0, 89.0), n);
  return nanWhere(isNan(x), keep(keep(q + 1.0) * powerOfTwo(n >> 1)) * powerOfTwo(n - (n >> 1)));
}
vec4 expm1_f(vec4 x) {
  ivec4 n;
  vec4 q = splitExp(held(x, -20.0, 89.0), n);
  vec4 scale = powerOfTwo(n - 1);
  return choose(exceeds(x, 1e-9) & ~isNan(x), keep(scale * q + keep(scale - 0.5)) * 2.0, x);
}
vec4 tanh_f(vec4 x) {
  vec4 t = keep(expm1_f(2.0 * held(abs_f(x), -10.0, 10.0)));
  return nanWhere(isNan(x), withSignOf(x, choose(exceeds(x, 9.5), vec4(1), t / keep(t + 2.0))));
}
vec4 sigmoid_f(vec4 x) {
  vec4 e = keep(exp_f(neg_f(abs_f(x))));
  return choose(negative(x), e, vec4(1)) / keep(e + 1.0);
}
vec4 elu(vec4 x) { return choose(negative(x), expm1_f(x), x); }
vec4 erf_f(vec4 x) {
  vec4 far = 1.0 - keep(exp_f(erfFar(keep(held(abs_f(x), -4.0, 4.0) - 1.0))));
  return choose(exceeds(x, 1.0) & ~isNan(x), withSignOf(x, far), x + keep(x * erfNear(x * x)));
}
vec4 reluMinus(vec4 x, vec4 amount) { return choose(negative(x) & ~isNan(x), vec4(0), x) - keep(amount); }
vec4 gelu_f(vec4 x) {
  vec4 t = held(abs_f(x), -10.0, 10.0);
  return nanWhere(isNan(x), reluMinus(x, t * keep(exp_f(keep(normalTail(t)) * 0.6931471806))));
}
vec4 geluTanh_f(vec4 x) {
  vec4 t = held(abs_f(x), -11.0, 11.0);
  return nanWhere(isNan(x), reluMinus(x, t * keep(sigmoid_f(-t * keep(1.595769122 + 0.07135481627 * t * t)))));
}

vec4 log_f(vec4 x) {
  ivec4 n = (bits(x) - 0x3f3504f3) >> 23;
  vec4 f = keep(floats(bits(x) - (n << 23)) - 1.0);
  vec4 y = keep(f + keep(f * f * log1pSeries(f))) + minusLn2s(vec4(0), vec4(-n));
  return choose(isZero(x), neg_f(infinity()), nanWhere(negative(x), choose(isFinite(x), y, x)));
}
vec4 log1p_f(vec4 x) {
  vec4 sum = keep(x + 1.0);
  vec4 lost = choose(isModerate(sum), keep(x - keep(sum - 1.0)) / sum, vec4(0));
  return choose(exceeds(x, 1e-9), keep(log_f(sum)) + lost, x);
}

vec4 pow_f(vec4 a, vec4 b) {
  ivec4 whole = -equal_f(floor_f(b), b);
  ivec4 odd = whole & -notEqual_f(floor_f(b * 0.5), b * 0.5);
  vec4 y = exp_f(keep(b * keep(log_f(abs_f(a)))));

  // Small whole powers are multiplied out, so that those that should be exact are.
  ivec4 count = int32_f(abs_f(b));
  vec4 product = vec4(1);
  vec4 factor = abs_f(a);
  for (int bit = 0; bit < 5; ++bit, factor *= factor) product *= choose(-(count >> bit & 1), factor, vec4(1));
  ivec4 small = whole & below(count, ivec4(32)) & (~negative(b) | isModerate(product));
  y = choose(small, choose(negative(b), div_f(vec4(1), product), product), y);

  ivec4 isOne = matches(magnitude(a), ivec4(0x3f800000));
  y = flipWhere(odd & negative(a), choose(isOne, vec4(1), y));
  ivec4 undefined = negative(a) & isFinite(a) & ~isZero(a) & ~whole;
  return choose(isZero(b), vec4(1), nanWhere(undefined, y));
}

vec4 atan2_f(vec4 y, vec4 x) {
  ivec4 steep = below(magnitude(x), magnitude(y));
  vec4 t = div_f(abs_f(choose(steep, x, y)), abs_f(choose(steep, y, x)));
  t = choose(isZero(x) & isZero(y), vec4(0), choose(isInfinite(x) & isInfinite(y), vec4(1), t));
  vec4 angle = keep(t + keep(t * t * t * atanSeries(t * t)));
  angle = choose(steep, 1.570796327 - angle, angle);
  return withSignOf(y, choose(negative(x), 3.141592654 - angle, angle));
}

uvec4 highProduct(uvec4 a, uvec4 b) {
  uvec4 middle = (a >> 16) * (b & 0xffffu) + ((a & 0xffffu) * (b & 0xffffu) >> 16);
  return (a >> 16) * (b >> 16) + (middle >> 16) + (((a & 0xffffu) * (b >> 16) + (middle & 0xffffu)) >> 16);
}

// 32 bits of 2 / pi, from each of the places `at`. Its first bit is at place 32.
uvec4 twoOverPi(ivec4 at) {
  const uint kWords[8] = uint[8](0u, 0xa2f9836eu, 0x4e441529u, 0xfc2757d1u, 0xf534ddc0u, 0xdb629599u,
                                 0x3c439041u, 0xfe5163abu);
  uvec4 window = uvec4(0);
  for (int i = 0; i < 7; ++i) {
    uvec4 joined = uvec4(kWords[i]) << (at & 31) | uvec4(kWords[i + 1] >> 1) >> (31 - (at & 31));
    window |= joined & uvec4(matches(at >> 5, ivec4(i)));
  }
  return window;
}

// |x| as whole quarter turns and what is left. For a large x that is Payne and Hanek's method:
// multiply by just those bits of 2 / pi that bear on the product's last turn. `lost` is what
// rounding then takes from the rest.
vec4 splitAngle(vec4 x, out ivec4 quarters, out vec4 lost) {
  vec4 n = floor(abs_f(x) * 0.6366197724 + 0.5);
  uvec4 m = significand(x);
  ivec4 at = (magnitude(x) >> 23) - 120;
  uvec4 middle = m * twoOverPi(at + 32);
  uvec4 low = middle + highProduct(m, twoOverPi(at + 64));
  uvec4 high = m * twoOverPi(at) + highProduct(m, twoOverPi(at + 32)) + uvec4(lessThan(low, middle));
  ivec4 fraction = ivec4(high << 2 | low >> 30);
  vec4 coarse = keep(vec4(min(fraction, 0x7fffff80)));
  vec4 fine = keep(vec4(fraction - ivec4(coarse)) + vec4(low << 2) * 2.3283064365e-10);
  vec4 part = keep(coarse + fine);
  vec4 unit = vec4(3.657295300e-10);
  vec4 rest = keep(part * unit);
  lost = (fine - keep(part - coarse)) * unit - part * 1.0177e-17 - residual(rest, part, unit);

  ivec4 large = exceeds(x, 8192.0);
  lost = floats(bits(lost) & large);
  quarters = choose(large, ivec4(high >> 30) - (fraction >> 31), int32_f(n));
  return nanWhere(~isFinite(x), choose(large, rest, minusHalfPis(abs_f(x), n)));
}
vec4 sineAt(vec4 r, ivec4 quarters) {
  vec4 sine = r + keep(r * r * r * sinSeries(r * r));
  return flipWhere(quarters >> 1, choose(-(quarters & 1), 1.0 + r * r * cosSeries(r * r), sine));
}
vec4 sin_f(vec4 x) {
  ivec4 quarters;
  vec4 lost;
  vec4 r = splitAngle(x, quarters, lost);
  return flipWhere(negative(x), sineAt(r, quarters));
}
vec4 cos_f(vec4 x) {
  ivec4 quarters;
  vec4 lost;
  vec4 r = splitAngle(x, quarters, lost);
  return sineAt(r, quarters + 1);
}
// Near a pole one rounding is a large error, so those of the angle and the quotient are put back.
vec4 tan_f(vec4 x) {
  ivec4 quarters;
  vec4 lost;
  vec4 r = splitAngle(x, quarters, lost);
  vec4 s = keep(sineAt(r, quarters));
  vec4 c = keep(sineAt(r, quarters + 1));
  vec4 t = keep(s / c);
  return flipWhere(negative(x), t + (residual(s, t, c) + lost * (c + t * s)) / c);
}
