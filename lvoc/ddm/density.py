"""Scalar kernels for the first-passage density and distribution. They check no argument."""

import math

from lvoc.compiled import kernel

_LOG_ROOT_2PI = 0.5 * math.log(2 * math.pi)
_DECAY = math.pi**2 / 2  # of the slowest mode
# In units of a². On either side of it, the terms written out below reach double precision.
_SERIES_SWITCH = 0.35
# In units of a². Less than exp(−49) of a bound's mass comes later.
_ALL_PASSED = 10.0


@kernel(forceinline=True)
def _images(u: float, w: float) -> float:
    """Σ (w + 2k)·exp(−(w + 2k)²/2u) over the integers k, divided by exp(−w²/2u)."""
    near, far = math.exp(-2 * (1 - w) / u), math.exp(-2 * (1 + w) / u)
    first = w + (w - 2) * near + (w + 2) * far
    return max(first + near * far * ((w - 4) * near * near + (w + 4) * far * far), 0.0)


@kernel(forceinline=True)
def _modes(u: float, sine: float, cosine: float) -> float:
    """π·Σ k·exp(−k²π²u/2)·sin(kπw) over k ≥ 1, divided by exp(−π²u/2); the angle is πw."""
    q, x = math.exp(-_DECAY * u), 2 * cosine
    q3 = q * q * q
    q8 = q3 * q3 * q * q
    # sin(kπw)/sin(πw) is a Chebyshev polynomial in x.
    modes = 1 + 2 * q3 * x + 3 * q8 * (x * x - 1) + 4 * (q8 * q3 * q3 * q) * x * (x * x - 2)
    return math.pi * sine * modes


@kernel
def log_driftless(t: float, a: float, w: float) -> float:
    """log f(t | v = 0) at the bound that is w·a from the start (Navarro & Fuss, 2009, eqs 5, 6).

    With u = t/a², a²·f is both the sum of images over √(2πu³) and the sum of modes. The leading
    exponential stays in logs.
    """
    u = t / (a * a)
    if u <= 0 or u == math.inf:
        return -math.inf
    if u < _SERIES_SWITCH:
        return math.log(_images(u, w) * a / t) - 0.5 * math.log(t) - w * w / (2 * u) - _LOG_ROOT_2PI
    modes = _modes(u, math.sin(math.pi * w), math.cos(math.pi * w))
    return math.log(modes / (a * a)) - _DECAY * u


@kernel(forceinline=True)
def chance_of_missing(u: float, w: float) -> float:
    """The chance that a path which first reaches one bound at u = t/a² has missed the other.

    It is the density with both bounds over the density with that one alone, whatever the drift.
    """
    if u < _SERIES_SWITCH:
        return _images(u, w) / w
    if u > _ALL_PASSED:
        return 0.0
    modes = _modes(u, math.sin(math.pi * w), math.cos(math.pi * w))
    return modes * math.exp(w * w / (2 * u) - _DECAY * u) * math.sqrt(2 * math.pi * u) * u / w


@kernel(forceinline=True)
def _gain(t: float, toward: float, distance: float, sv: float) -> float:
    gain = sv * sv * distance * distance + toward * (2 * distance - toward * t)
    return gain / (2 * (1 + sv * sv * t))


@kernel
def log_tilt(t: float, toward: float, distance: float, sv: float) -> float:
    """What a drift N(toward, sv²) toward a bound adds to the driftless log density.

    log E exp(v·distance − v²t/2), where `distance` is from the start to that bound.
    """
    if sv == 0:
        return toward * (distance - toward * t / 2)
    return _gain(t, toward, distance, sv) - 0.5 * math.log(1 + sv * sv * t)


@kernel
def log_density(t: float, upper: bool, v: float, a: float, z: float, sv: float) -> float:
    """The log density of reaching the given bound first, at time t."""
    if t <= 0 or t == math.inf:
        return -math.inf
    toward, w = (v, 1 - z) if upper else (-v, z)
    return log_driftless(t, a, w) + log_tilt(t, toward, a * w, sv)


@kernel(forceinline=True)
def density(t: float, upper: bool, v: float, a: float, z: float, sv: float) -> float:
    """exp(`log_density`) in half the time, for a mixture, in which underflow does no harm."""
    sine, cosine = math.sin(math.pi * z), math.cos(math.pi * z)  # here, a caller's loop lifts them
    toward, w = (v, 1 - z) if upper else (-v, z)
    u, spread = t / (a * a), 1 + sv * sv * t
    if not 1e-100 < u < math.inf:
        return 0.0
    gain = _gain(t, toward, a * w, sv)
    if u < _SERIES_SWITCH:
        height = _images(u, w) * a / (t * math.sqrt(2 * math.pi * t * spread))
        return height * math.exp(gain - w * w / (2 * u))
    height = _modes(u, sine, -cosine if upper else cosine) / (a * a * math.sqrt(spread))
    return height * math.exp(gain - _DECAY * u)


@kernel
def distribution(t: float, upper: bool, v: float, a: float, z: float, sv: float) -> float:
    """The chance of reaching the given bound first, by time t (Blurton et al., 2017).

    Each image of the small-time series, at distance r, integrates to two Mills ratios.
    """
    if t <= 0:
        return 0.0
    if t > _ALL_PASSED * a * a:
        t = _ALL_PASSED * a * a
    toward, w = (v, 1 - z) if upper else (-v, z)
    spread = 1 + sv * sv * t
    front = _gain(t, toward, a * w, sv)
    shift, scale = (toward + sv * sv * a * w) * t, math.sqrt(t * spread)
    total = 0.0
    for image in range(64):
        r = a * (image + (1 - w if image % 2 else w))
        height = front - r * r / (2 * t)
        term = _scaled_tail((r * spread - shift) / scale, height)
        term += _scaled_tail((r * spread + shift) / scale, height)
        total += -term if image % 2 else term
        if term <= 1e-17 * total:
            break
    return 0.0 if total < 0 else 1.0 if total > 1 else total


@kernel
def _scaled_tail(x: float, height: float) -> float:
    """exp(height + x²/2)·Φ(−x), where the factors alone may overflow or vanish."""
    if x < 30:
        return math.exp(height + x * x / 2 + math.log(0.5 * math.erfc(x / math.sqrt(2))))
    y = 1 / (x * x)
    return math.exp(height - _LOG_ROOT_2PI) / x * (1 - y * (1 - 3 * y * (1 - 5 * y * (1 - 7 * y))))


@kernel
def survival(t: float, v: float, a: float, sv: float) -> float:
    """The chance that neither bound is reached by time t, from an unbiased start.

    Where it converges, the large-time series keeps tiny chances that 1 − F would round to 0:
    2·cosh(va/2)·(π/a²)·Σ ±k·exp(−λt)/λ over odd k, with λ = (v² + k²π²/a²)/2.
    """
    if sv > 0 or t < 0.01 * a * a:
        passed = distribution(t, v > 0, v, a, 0.5, sv) + distribution(t, v <= 0, v, a, 0.5, sv)
        return max(1 - passed, 1e-16)
    total, sign, reach = 0.0, 1.0, abs(v) * a / 2
    for k in range(1, 64, 2):
        rate = (v * v + (k * math.pi / a) ** 2) / 2
        term = k * math.exp(reach - rate * t) / rate
        total += sign * term
        sign = -sign
        if term <= 1e-17 * total:
            break
    return min(total * (1 + math.exp(-2 * reach)) * math.pi / (a * a), 1.0)


@kernel
def wald_survival(t: float, drift: float, distance: float) -> float:
    """The chance that a single bound is not reached by time t."""
    if t <= 0:
        return 1.0
    ahead, mirrored = (drift * t - distance) / math.sqrt(t), (drift * t + distance) / math.sqrt(t)
    returned = _scaled_tail(mirrored, -ahead * ahead / 2)
    return max(0.5 * math.erfc(ahead / math.sqrt(2)) - returned, 0.0)
