"""Derives the coefficients in src/ir/elementwise/polynomials.h. Needs NumPy and SciPy."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linprog
from scipy.special import erf, erfc, ndtr

Vector = NDArray[np.float64]


def minimax(basis: Vector, target: Vector) -> Vector:
    """The coefficients that make the largest of |basis @ c - target| smallest."""
    # The solver's tolerance is above the errors sought, so it only corrects a least-squares fit,
    # in an orthonormal basis and with the residual scaled to 1.
    start = np.linalg.lstsq(basis, target, rcond=None)[0]
    residual = target - basis @ start
    scale = np.abs(residual).max()
    q, r = np.linalg.qr(basis)
    q, r = q * 30, r / 30
    ones = np.ones((len(target), 1))
    solution = linprog(
        [0] * len(start) + [1],
        A_ub=np.block([[q, -ones], [-q, -ones]]),
        b_ub=np.concatenate([residual, -residual]) / scale,
        bounds=(None, None),
    )
    return start + np.linalg.solve(r, solution.x[:-1]) * scale


def fit(name: str, variable: Vector, target: Vector, weight: Vector, degree: int) -> None:
    """Rounds one coefficient at a time to float32, and lets the later ones make up for it."""
    basis = np.vander(variable, degree + 1, increasing=True) * weight[:, None]
    left = target * weight
    coefficients = []
    for power in range(degree + 1):
        coefficients.append(np.float32(minimax(basis[:, power:], left)[0]))
        left = left - basis[:, power] * float(coefficients[-1])
    listed = ", ".join(str(c) + "F" for c in coefficients)
    print(f"{name}{{{listed}}}  // within {np.abs(left).max():.2g}")


def nodes(low: float, high: float) -> Vector:
    return (low + high) / 2 + (high - low) / 2 * np.cos(np.pi * (np.arange(1200) + 0.5) / 1200)


def main() -> None:
    x = nodes(-0.3467, 0.3467)
    fit("kExpm1", x, (np.expm1(x) - x) / x**2, np.abs(x**2 / np.expm1(x)), 4)
    x = nodes(0.5**0.5 - 1, 2**0.5 - 1)
    fit("kLog1p", x, (np.log1p(x) - x) / x**2, np.abs(x**2 / np.log1p(x)), 8)
    x = nodes(1e-3, 0.787)
    fit("kSin", x * x, (np.sin(x) - x) / x**3, x**3 / np.sin(x), 2)
    fit("kCos", x * x, (np.cos(x) - 1) / x**2, x**2 / np.cos(x), 3)
    x = nodes(1e-3, 1)
    fit("kAtan", x * x, (np.arctan(x) - x) / x**3, x**3 / np.arctan(x), 7)
    fit("kErfNear", x * x, (erf(x) - x) / x, x / erf(x), 6)
    x = nodes(1, 4)
    fit("kErfFar", x - 1, np.log(erfc(x)), erfc(x), 6)
    x = nodes(-0.5, 0.5)
    fit("kExp2", x, (2**x - 1) / x, np.abs(x / 2**x), 4)
    x = nodes(0, 6)
    fit("kNormalTail", x, np.log2(ndtr(-x)), ndtr(-x), 8)


if __name__ == "__main__":
    main()
