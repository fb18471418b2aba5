// The constants behind the transcendental primitives, which every backend shares.
// scripts/fit_polynomials.py derives them. Coefficients run from the lowest power up, and each
// error is the largest relative one of the fit, before rounding.
#pragma once

#include <array>

namespace weft::polynomial {

/// expm1(r) = r + r² P(r) for |r| <= ln(2) / 2, within 1.4e-8.
inline constexpr std::array kExpm1{0.49999997F, 0.16666546F, 0.041667435F, 0.00836626F,
                                   0.0013870664F};

/// log1p(f) = f + f² P(f) for 1 + f in [√½, √2], within 4.2e-9.
inline constexpr std::array kLog1p{-0.49999988F, 0.33333325F,  -0.2500161F,
                                   0.20002005F,  -0.16608411F, 0.14180854F,
                                   -0.13248067F, 0.12912932F,  -0.0761904F};

/// sin(r) = r + r³ P(r²) for |r| <= π / 4, within 4.2e-9.
inline constexpr std::array kSin{-0.16666654F, 0.008332106F, -0.00019507883F};

/// cos(r) = 1 + r² P(r²) for |r| <= π / 4, within 1.2e-10.
inline constexpr std::array kCos{-0.5F, 0.041666646F, -0.0013887308F, 2.4432102e-05F};

/// atan(t) = t + t³ P(t²) for |t| <= 1, within 1.7e-8.
inline constexpr std::array kAtan{-0.33333153F, 0.19993767F,  -0.14211002F,  0.106657684F,
                                  -0.07551656F, 0.043204635F, -0.016363103F, 0.0029193931F};

/// erf(x) = x + x P(x²) for |x| <= 1, within 1.4e-9.
inline constexpr std::array kErfNear{0.12837917F,  -0.37612626F,   0.11283579F,  -0.026853347F,
                                     0.005187162F, -0.0007997853F, 7.806903e-05F};

/// erf(x) = 1 - exp(P(x - 1)) for x in [1, 4], within 8.1e-9.
inline constexpr std::array kErfFar{-1.8496056F,  -2.6389627F,    -0.8431724F,  -0.041262217F,
                                    0.009452704F, -0.0014810713F, 9.009891e-05F};

/// 2^r = 1 + r P(r) for |r| <= 1 / 2, within 9.3e-8.
inline constexpr std::array kExp2{0.693147F, 0.24022247F, 0.05550711F, 0.009671291F, 0.0013269521F};

/// A standard normal variable exceeds t >= 0 with the chance 2^P(t), within an absolute 1.2e-8.
/// Past the fit's end at 6 it keeps falling, and is below 2^-127 from kGeluReach on.
inline constexpr std::array kNormalTail{-1.0F,          -1.1511052F,   -0.45920852F,
                                        -0.052495252F,  0.0070621404F, -0.00013599511F,
                                        -0.0001865561F, 3.94544e-05F,  -2.8411794e-06F};
inline constexpr float kGeluReach = 10;

/// By definition, geluTanh(x) = x sigmoid(x P(x²)).
inline constexpr std::array kGeluLogit{1.5957691216057308, 1.5957691216057308 * 0.044715};

/// ln(2) as a sum. The first part is short, so that its product with an exponent is exact.
inline constexpr std::array kLn2{0x1.62e4p-1F, 0x1.7f7d1cp-20F};

/// π / 2 as a sum. All parts but the last have 11 bits, so that their products with a whole number
/// of quarter turns are exact up to kMaxQuickAngle, with or without a fused multiply-add.
inline constexpr std::array kHalfPi{0x1.92p+0F, 0x1.fb4p-12F, 0x1.444p-24F, 0x1.68cp-39F,
                                    0x1.1a6264p-54F};
inline constexpr float kMaxQuickAngle = 12000;

}  // namespace weft::polynomial
