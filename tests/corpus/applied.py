"""Objective functions from laboratories, industry and the humanities."""

import heapq
import itertools
import math
import statistics
from collections import Counter
from dataclasses import dataclass, replace
from enum import Enum
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
import scipy.sparse.linalg  # noqa: F401
from numpy.polynomial import Polynomial
from scipy import integrate, interpolate, linalg, ndimage, optimize, signal, special, stats
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

# ---------------------------------------------------------------- easy


def dose_response(p, dose, viability):
    """Four-parameter logistic curve over replicate wells (pharmacology)."""
    bottom, top, log_ec50, hill = p
    curve = bottom + (top - bottom) / (1 + np.power(10, (np.log10(dose) - log_ec50) * hill))
    return np.nanmean(
        (viability - curve[:, None]) ** 2 / np.nanvar(viability, axis=1, ddof=1, keepdims=True)
    )


def item_response(theta, a, b, answers):
    """Two-parameter item response model (psychometrics)."""
    p = special.expit(a * np.subtract.outer(theta, b))
    return -(
        stats.bernoulli.logpmf(answers, p).sum()
        + stats.norm.logpdf(theta).sum()
        + stats.lognorm.logpdf(a, 0.5).sum()
    )


def weibull_life(shape, scale, hours, failed):
    """Censored lifetimes (reliability engineering)."""
    dist = stats.weibull_min(shape, scale=scale)
    return -(dist.logpdf(hours[failed]).sum() + dist.logsf(hours[~failed]).sum())


def airy_beam(radius, focus, r, profile):
    """Diffraction pattern of a circular aperture (microscopy)."""
    x = 2 * np.pi * radius * r / focus
    airy = np.ones_like(x)
    np.divide(2 * special.j1(x), x, out=airy, where=x != 0)
    return 1 - np.corrcoef(airy**2, profile)[0, 1]


def soil_retention(p, head, water):
    """Van Genuchten retention curve (soil physics)."""
    theta_r, theta_s, alpha, n = (p[k] for k in ("theta_r", "theta_s", "alpha", "n"))
    theta = np.piecewise(
        head,
        [head < 0, head >= 0],
        [lambda h: theta_r + (theta_s - theta_r) * (1 + (-alpha * h) ** n) ** (1 / n - 1), theta_s],
    )
    return np.sqrt(((theta - water) ** 2).mean())


def erlang_cost(arrival, service, servers, wage=3.0):
    """Waiting cost of a multi-server queue (operations research)."""
    load = arrival / service
    tail = load**servers / math.factorial(servers) * servers / (servers - load)
    wait = tail / (math.fsum(load**k / math.factorial(k) for k in range(servers)) + tail)
    return 10 * arrival * wait / (servers * service - arrival) + wage * servers * service


def maxent_grammar(weights, tableaux):
    """Maximum-entropy constraint grammar (phonology)."""
    loss = 0
    for candidates in tableaux.values():
        harmony = {
            form: -sum(weights[c] * n for c, n in marks.items())
            for form, (marks, _) in candidates.items()
        }
        log_z = math.log(sum(map(math.exp, harmony.values())))
        loss -= sum(count * (harmony[form] - log_z) for form, (_, count) in candidates.items())
    return loss


def radiocarbon(ages, dates, curve):
    """Stratigraphic sequence against a calibration curve (archaeology)."""
    if any(later <= earlier for earlier, later in itertools.pairwise(ages)):
        return np.inf
    mean = interpolate.interp1d(curve[:, 0], curve[:, 1], kind="cubic")
    return -sum(stats.t.logpdf(y, 6, mean(age), err) for age, (y, err) in zip(ages, dates))


def powder_pattern(cell, width, two_theta, counts, wavelength=1.5406):
    """Pseudo-Voigt fit of a tetragonal powder pattern (crystallography)."""
    a, c = cell
    families = Counter(
        (h * h + k * k, abs(m))
        for h, k, m in itertools.product(range(-1, 2), repeat=3)
        if h or k or m
    )
    model = 0 * two_theta
    for (hk, m), multiplicity in families.items():
        centre = 2 * np.rad2deg(np.arcsin(wavelength / 2 * np.sqrt(hk / a**2 + m**2 / c**2)))
        x = (two_theta - centre) / width
        model += multiplicity * (0.4 / (1 + 4 * x**2) + 0.6 * np.exp(-4 * np.log(2) * x**2))
    return np.sqrt(np.sum((counts - model) ** 2 / counts) / counts.sum())


def great_circle_depot(site, customers):
    """Weighted haversine distance to customers (logistics)."""
    lat, lon = map(math.radians, site)
    total = 0.0
    for c in customers:
        la, lo = math.radians(c["lat"]), math.radians(c["lon"])
        h = (
            math.sin((la - lat) / 2) ** 2
            + math.cos(lat) * math.cos(la) * math.sin((lo - lon) / 2) ** 2
        )
        total += c.get("weight", 1) * 2 * 6371 * math.asin(math.sqrt(h))
    return total


def ogden_rubber(mu, alpha, stretch, stress):
    """Uniaxial test of an Ogden solid (materials science)."""
    lam = np.expand_dims(stretch, -1)
    model = (mu * (lam ** (alpha - 1) - lam ** (-alpha / 2 - 1))).sum(-1)
    return np.median(np.abs(model - stress)) + np.std(model - stress)


def microbiome(log_alpha, counts):
    """Dirichlet-multinomial likelihood of read counts (microbiology)."""
    alpha = np.exp(log_alpha)
    return -sum(stats.dirichlet_multinomial.logpmf(row, alpha, row.sum()) for row in counts)


def colour_match(concentration, absorb, scatter, matching, target):
    """Kubelka-Munk pigment mix against a CIELAB target (colour science)."""
    ks = np.dot(concentration, absorb) / np.dot(concentration, scatter)
    xyz = matching.T @ (1 + ks - np.sqrt(ks * (ks + 2))) / matching.sum(0)
    fx, fy, fz = np.where(xyz > (6 / 29) ** 3, np.cbrt(xyz), xyz * 841 / 108 + 4 / 29)
    return np.linalg.norm(np.subtract((116 * fy - 16, 500 * (fx - fy), 200 * (fy - fz)), target))


# ---------------------------------------------------------------- typical


def hawkes_aftershocks(params, times, magnitudes, T):
    """Epidemic-type aftershock sequence (seismology)."""
    mu, K, alpha, c, p = np.exp(params)
    productivity = K * np.exp(alpha * (magnitudes - magnitudes.min()))
    ll = 0.0
    for t in times:
        before = times < t
        ll += np.log(mu + np.sum(productivity[before] / (t - times[before] + c) ** p))
    return mu * T + productivity @ (c ** (1 - p) - (T - times + c) ** (1 - p)) / (p - 1) - ll


def array_sidelobes(weights, spacing):
    """Peak sidelobe level of a linear antenna array (radio engineering)."""
    u = np.linspace(-1, 1, 41)
    steering = np.exp(2j * np.pi * spacing * np.outer(u, np.arange(weights.size)))
    pattern = 20 * np.log10(abs(steering.dot(weights)) / abs(weights.sum()))
    return pattern[u > 0.42].max()


def equaliser(sections, target_db):
    """Magnitude response of cascaded biquads (audio)."""
    total = np.zeros(len(target_db))
    for b0, b1, b2, a1, a2 in sections:
        _, h = signal.freqz([b0, b1, b2], [1, a1, a2], worN=len(target_db))
        total += 20 * np.log10(np.abs(h))
    return np.mean((total - target_db) ** 2)


def register_scans(pose, moving, fixed):
    """Rigid registration by normalised correlation (medical imaging)."""
    angle, shift = pose[0], pose[1:]
    R = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    centre = (np.array(fixed.shape) - 1) / 2
    grid = np.indices(fixed.shape).reshape(2, -1).T - centre
    warped = ndimage.map_coordinates(
        moving, (grid @ R.T + centre + shift).T, order=1, mode="nearest"
    )
    return -np.mean(stats.zscore(warped) * stats.zscore(fixed.ravel()))


def star_tracker(rotvec, bias, catalogue, seen):
    """Attitude from star directions (spacecraft engineering)."""
    predicted = Rotation.from_rotvec(rotvec).apply(catalogue) + bias
    predicted /= np.linalg.norm(predicted, axis=1)[:, None]
    return np.sum(1 - (predicted * seen).sum(axis=1))


class Ply(NamedTuple):
    """One layer of a laminate."""

    angle: float
    thickness: float


def laminate_buckling(plies, Q):
    """Bending stiffness of a composite plate (aerospace structures)."""
    z = -sum(p.thickness for p in plies) / 2
    D = np.zeros((3, 3))
    for ply in plies:
        c, s = math.cos(math.radians(ply.angle)), math.sin(math.radians(ply.angle))
        T = np.array(
            [[c * c, s * s, c * s], [s * s, c * c, -c * s], [-2 * c * s, 2 * c * s, c * c - s * s]]
        )
        D += np.linalg.multi_dot([T.T, Q, T]) * ((z + ply.thickness) ** 3 - z**3) / 3
        z += ply.thickness
    return min(D[0, 0] * m**2 + 2 * (D[0, 1] + 2 * D[2, 2]) + D[1, 1] / m**2 for m in (1, 2, 3))


def lifting_line(twist, chord, span, alpha=0.08):
    """Induced drag by Prandtl's lifting line (aerodynamics)."""
    N = len(twist)
    theta = np.linspace(0, np.pi / 2, N + 1)[1:]
    n = np.arange(1, 2 * N, 2)
    mu = np.pi * chord / (2 * span)
    M = np.fromfunction(
        lambda i, j: np.sin(n[j] * theta[i]) * (1 + mu[i] * n[j] / np.sin(theta[i])),
        (N, N),
        dtype=int,
    )
    A = np.linalg.solve(M, mu * (alpha + twist))
    return np.sum(n * A**2) / A[0] ** 2


def wright_fisher(s, h, samples, N=6):
    """Selection from allele counts over time (population genetics)."""
    x = np.arange(2 * N + 1) / (2 * N)
    after = (x**2 * (1 + s) + x * (1 - x) * (1 + h * s)) / (1 + s * x**2 + 2 * h * s * x * (1 - x))
    after = np.clip(after, 1e-9, 1 - 1e-9)
    P = stats.binom.pmf(np.arange(2 * N + 1)[None, :], 2 * N, after[:, None])
    belief, previous = np.full(x.size, 1 / x.size), 0
    for generation, derived, size in samples:
        belief = (
            belief
            @ np.linalg.matrix_power(P, generation - previous)
            * stats.binom.pmf(derived, size, x)
        )
        previous = generation
    return -np.log(belief.sum())


def rna_partition(energy, sequence, kT=0.6):
    """Ensemble free energy of RNA secondary structures (bioinformatics)."""
    n = len(sequence)
    Z = [[1.0] * (n + 1) for _ in range(n + 1)]
    for length in range(5, n + 1):
        for i in range(n - length + 1):
            j = i + length
            Z[i][j] = Z[i][j - 1]
            for k in range(i, j - 4):
                pair = "".join(sorted(sequence[k] + sequence[j - 1]))
                if pair in energy:
                    Z[i][j] += Z[i][k] * Z[k + 1][j - 1] * math.exp(-energy[pair] / kT)
    return -kT * math.log(Z[0][n])


class Mode(Enum):
    """What a battery is doing."""

    REST = 0
    CHARGE = 1
    DISCHARGE = 2


def battery_model(p, protocol, volts, dt=30.0):
    """Equivalent-circuit cell under a cycling protocol (energy storage)."""
    ocv = Polynomial(p["ocv"])
    soc, v_rc, out = 0.5, 0.0, []
    for mode, amps, steps in protocol:
        match mode:
            case Mode.REST:
                i = 0.0
            case Mode.CHARGE:
                i = -amps
            case Mode.DISCHARGE:
                i = amps
        for _ in range(steps):
            soc -= i * dt / (3600 * p["Ah"])
            decay = np.exp(-dt / p["tau"])
            v_rc = v_rc * decay + p["R1"] * (1 - decay) * i
            out.append(ocv(soc) - v_rc - p["R0"] * i)
    return np.abs(np.asarray(out) - volts).mean()


@dataclass(frozen=True)
class Crop:
    """State of a crop."""

    degree_days: float = 0.0
    leaf_area: float = 0.1
    biomass: float = 0.0


def crop_yield(rue, sla, t_base, weather):
    """Light-use efficiency model (agronomy)."""

    def days():
        crop = Crop()
        for day in weather:
            heat = max(statistics.mean([day["tmin"], day["tmax"]]) - t_base, 0)
            growth = rue * day["rad"] * -math.expm1(-0.6 * crop.leaf_area)
            leaves = sla * growth * max(0.0, 1 - crop.degree_days / 150)
            crop = replace(
                crop,
                degree_days=crop.degree_days + heat,
                leaf_area=crop.leaf_area + leaves,
                biomass=crop.biomass + growth,
            )
            yield crop

    *_, last = days()
    return 0.45 * last.biomass


def bus_replacement(theta, states, replaced, beta=0.8, n=10):
    """Dynamic discrete choice by value iteration (labour economics)."""
    cost, RC = theta
    P = 0.4 * np.eye(n) + 0.6 * np.eye(n, k=1)
    P[-1, -1] = 1
    V, gap = np.zeros(n), 1
    while gap > 1e-13:
        keep = -cost * np.arange(n) + beta * P @ V
        new = np.logaddexp(keep, keep[0] - RC)
        gap, V = np.linalg.norm(new - V, np.inf), new
    log_p = np.stack([keep - V, keep[0] - RC - V])
    return -log_p[replaced, states].sum()


def lens_spot(curvatures, gaps, indices, heights):
    """Meridional ray trace through spherical surfaces (lens design)."""
    spots = []
    for h in heights:
        pos, direction, vertex, n1 = np.array([-1.0, h]), np.array([1.0, 0.0]), 0.0, 1.0
        for c, gap, n2 in zip(curvatures, gaps, indices):
            centre = np.array([vertex + 1 / c, 0])
            b = direction @ (pos - centre)
            disc = b * b - np.sum((pos - centre) ** 2) + 1 / c**2
            if disc < 0:
                break
            pos = pos + (-b - math.copysign(math.sqrt(disc), c)) * direction
            normal = (centre - pos) * c
            cos_i, ratio = direction @ normal, n1 / n2
            direction = (
                ratio * direction
                + (math.sqrt(1 - ratio**2 * (1 - cos_i**2)) - ratio * cos_i) * normal
            )
            vertex, n1 = vertex + gap, n2
        else:
            spots.append(pos[1] + (vertex - pos[0]) * direction[1] / direction[0])
    return np.std(spots)


def tidal_fit(freq, t, level):
    """Tidal constituents by variable projection (oceanography)."""
    A = np.column_stack(
        [np.ones_like(t)] + [f(2 * np.pi * w * t) for w in freq for f in (np.cos, np.sin)]
    )
    coef, *_ = np.linalg.lstsq(A, signal.detrend(level), rcond=None)
    residual = signal.detrend(level) - A @ coef
    _, power = signal.periodogram(residual)
    return power[1:].sum()


def spatial_lag(params, y, X, W):
    """Spatial autoregression (regional science)."""
    rho, log_s2, *beta = params
    A = sp.identity(len(y)) - rho * W
    e = A @ y - X @ beta
    return len(y) / 2 * log_s2 + e @ e / (2 * np.exp(log_s2)) - np.linalg.slogdet(A.toarray())[1]


def tight_binding(hopping, onsite, ks, bands):
    """Two-band model of a honeycomb lattice (condensed matter)."""
    deltas = [(1, 0), (-0.5, 3**0.5 / 2), (-0.5, -(3**0.5) / 2)]
    error = 0
    for k, reference in zip(ks, bands):
        H = np.diag(onsite).astype(complex)
        H[0, 1] = sum(t * np.exp(1j * np.dot(k, d)) for t, d in zip(hopping, deltas))
        H[1, 0] = H[0, 1].conjugate()
        error += np.sum((np.linalg.eigvalsh(H) - reference) ** 2)
    return error


def resonance_fit(params, masses, lo=2.0, hi=4.0):
    """Extended unbinned fit of a peak on a background (particle physics)."""
    n_sig, n_bkg, m0, width, slope = params
    peak = stats.truncnorm.pdf(masses, (lo - m0) / width, (hi - m0) / width, m0, width)
    norm = integrate.quad(lambda m: np.exp(-slope * m), lo, hi)[0]
    return n_sig + n_bkg - np.log(n_sig * peak + n_bkg * np.exp(-slope * masses) / norm).sum()


# ---------------------------------------------------------------- hard


def flash_drum(T, P, feed, antoine):
    """Vapour fraction by the Rachford-Rice equation (process engineering)."""
    K = np.array([10 ** (A - B / (T + C)) for A, B, C in antoine]) / P
    if feed @ K <= 1:
        return 0.0
    (beta,) = optimize.fsolve(lambda b: np.sum(feed * (K - 1) / (1 + b * (K - 1))), 0.5, xtol=1e-13)
    return beta * (K * feed / (1 + beta * (K - 1)))[0]


def projectile_range(speed, angle, drag):
    """Range with air resistance, to the moment of landing (ballistics)."""

    def motion(t, s):
        v = s[2:]
        return np.concatenate([v, -drag * np.linalg.norm(v) * v - [0, 9.81]])

    def landed(t, s):
        return s[1]

    landed.terminal, landed.direction = True, -1
    start = [0, 1.5, speed * np.cos(angle), speed * np.sin(angle)]
    sol = integrate.solve_ivp(motion, [0, 20], start, events=landed, rtol=1e-9, atol=1e-9)
    return sol.y_events[0][0][0]


def gene_circuit(log_p, t, reporter):
    """Negative feedback loop (systems biology)."""

    def model(y, t, p):
        dy = np.empty(3)
        dy[0] = p["alpha"] / (1 + y[2] ** p["hill"]) - p["decay"] * y[0]
        dy[1:] = y[:-1] - p["decay"] * y[1:]
        return dy

    p = dict(zip(["alpha", "hill", "decay"], np.exp(log_p)))
    y = integrate.odeint(partial(model, p=p), [0.1, 0.2, 0.3], t, rtol=1e-12, atol=1e-12)
    return np.sum((y[:, 2] / y[:, 2].max() - reporter) ** 2)


def evacuation_time(speeds, corridors, start, exits):
    """Quickest route to an exit by Dijkstra's algorithm (fire safety)."""
    queue, done = [(0.0, start)], set()
    while queue:
        time, room = heapq.heappop(queue)
        if room in exits:
            return time
        if room not in done:
            done.add(room)
            for k, (a, b, length) in enumerate(corridors):
                if a == room:
                    heapq.heappush(queue, (time + length / speeds[k], b))
    return math.inf


def tennis_match(p_serve, p_return):
    """Chance of winning a short set (sports analytics)."""

    @cache
    def game(p, a=0, b=0):
        if a == b == 3:
            return p * p / (1 - 2 * p * (1 - p))
        if max(a, b) == 4:
            return float(a > b)
        return p * game(p, a + 1, b) + (1 - p) * game(p, a, b + 1)

    hold, steal = game(p_serve), game(p_return)
    return hold * steal / (hold * steal + (1 - hold) * (1 - steal))


def granular_packing(x, radius):
    """Hertzian contact energy with a neighbour search (soft matter)."""
    pairs = cKDTree(x).query_pairs(2 * radius, output_type="ndarray")
    overlap = 2 * radius - np.linalg.norm(x[pairs[:, 0]] - x[pairs[:, 1]], axis=1)
    return 0.4 * np.sum(overlap**2.5)


def hartree_fock(exponents, Z=2):
    """Helium in a basis of Gaussians (quantum chemistry)."""
    p = exponents[:, None] + exponents
    S = (np.pi / p) ** 1.5
    h = 3 * np.outer(exponents, exponents) * np.pi**1.5 / p**2.5 - 2 * np.pi * Z / p
    eri = 2 * np.pi**2.5 / (np.multiply.outer(p, p) * np.sqrt(np.add.outer(p, p)))
    X = linalg.fractional_matrix_power(S, -0.5)
    D, energy = np.zeros_like(S), 0
    for _ in range(200):
        F = h + np.einsum("pqrs,rs->pq", eri, D)
        c = X @ np.linalg.eigh(X @ F @ X)[1][:, 0]
        previous, energy, D = energy, np.sum(D * (h + F)), np.outer(c, c)
        if previous and abs(energy - previous) < 1e-13:
            break
    return energy


def building_heat(log_p, outside, heater, measured):
    """Discretised two-node thermal network (building physics)."""
    Ri, Ro, Ci, Cw = np.exp(log_p)
    A = [[-1 / (Ri * Ci), 1 / (Ri * Ci)], [1 / (Ri * Cw), -(1 / Ri + 1 / Ro) / Cw]]
    B = [[0, 1 / Ci], [1 / (Ro * Cw), 0]]
    M = linalg.expm(np.vstack([np.hstack([A, B]), np.zeros((2, 4))]))
    x, errors = np.array([measured[0], 15]), np.empty(0)
    for u, y in zip(np.c_[outside, heater], measured):
        errors = np.append(errors, x[0] - y)
        x = M[:2, :2] @ x + M[:2, 2:] @ u
    return errors @ errors


def groundwater_heads(log_k, recharge, wells, heads):
    """Steady flow through a layered aquifer (hydrology)."""
    k = np.exp(log_k)
    A = sp.diags([-k[1:-1], k[:-1] + k[1:], -k[1:-1]], [-1, 0, 1], format="csc")
    h = sp.linalg.spsolve(A, np.full(len(k) - 1, recharge))
    return np.sum((h[wells] - heads) ** 2) + 0.1 * np.abs(np.diff(log_k)).sum()


def monopoly_profit(tax, elasticity, cost=1.0):
    """Profit of a taxed firm that sets its best price (public economics)."""

    def demand(price):
        return 10 * np.exp(-elasticity * price)

    best = optimize.minimize_scalar(
        lambda p: -(p - cost - tax) * demand(p), bracket=(1, 3), tol=1e-12
    )
    return -best.fun


class Reach:
    """A stretch of river, with those that flow into it."""

    def __init__(self, area, *upstream):
        """Start empty."""
        self.area, self.upstream, self.storage = area, upstream, 0.0

    def route(self, rain, k, exponent):
        """Outflow over one step."""
        self.storage += self.area * rain + sum(r.route(rain, k, exponent) for r in self.upstream)
        out = k * self.storage**exponent
        self.storage -= out
        return out


def river_network(k, exponent, rain, gauge):
    """Kling-Gupta efficiency of nonlinear reservoirs in a tree (flood forecasting)."""
    outlet = Reach(1.0, Reach(2.0, Reach(0.5)), Reach(1.5))
    flow = np.fromiter((outlet.route(r, k, exponent) for r in rain), float)
    r = stats.pearsonr(flow, gauge)[0]
    return math.hypot(r - 1, flow.std() / gauge.std() - 1, flow.mean() / gauge.mean() - 1)


def cases():
    """Name -> (function, arguments, positions of the differentiated arguments)."""
    rng = np.random.default_rng(303)
    normal, uniform = rng.normal, rng.uniform
    c = {}

    def add(function, *args, wrt=(0,)):
        c[function.__name__] = (function, args, wrt)

    viability = np.linspace(1, 0.1, 7)[:, None] + normal(0, 0.1, (7, 4))
    viability[2, 1] = np.nan
    add(dose_response, np.array([0.1, 1.0, 0.2, 0.9]), np.logspace(-2, 2, 7), viability)
    add(
        item_response,
        normal(size=6),
        uniform(0.6, 1.6, 4),
        normal(size=4),
        rng.integers(0, 2, (6, 4)),
        wrt=(0, 1, 2),
    )
    add(weibull_life, 1.6, 9.0, uniform(1, 14, 15), uniform(size=15) < 0.6, wrt=(0, 1))
    add(
        airy_beam,
        1.1,
        2.0,
        np.linspace(0, 3, 14),
        np.exp(-np.linspace(0, 3, 14)) + normal(0, 0.05, 14),
        wrt=(0, 1),
    )
    add(
        soil_retention,
        {"theta_r": 0.06, "theta_s": 0.42, "alpha": 0.8, "n": 1.7},
        np.linspace(-9, 1, 12),
        np.sort(uniform(0.1, 0.4, 12)),
    )
    add(erlang_cost, 3.2, 1.1, 4, wrt=(0, 1))
    tableaux = {
        "/bad/": {
            "bad": ({"*Coda": 1, "*Voice": 2}, 3),
            "bat": ({"*Coda": 1, "*Voice": 1, "Ident": 1}, 12),
            "ba": ({"Max": 1, "*Voice": 1}, 1),
        },
        "/ta/": {"ta": ({}, 20), "da": ({"*Voice": 1, "Ident": 1}, 1)},
    }
    add(maxent_grammar, {"*Coda": 0.5, "*Voice": 1.4, "Ident": 0.7, "Max": 2.2}, tableaux)
    curve = np.column_stack([np.linspace(20, 40, 11), np.linspace(19, 37, 11) + normal(0, 0.3, 11)])
    add(
        radiocarbon,
        [23.3, 27.1, 30.6, 35.2],
        [(22.0, 0.4), (25.9, 0.5), (28.1, 0.4), (33.0, 0.6)],
        curve,
    )
    add(powder_pattern, (3.9, 4.1), 1.5, np.linspace(18, 44, 40), uniform(0.5, 5, 40), wrt=(0, 1))
    customers = [
        {"lat": uniform(45, 55), "lon": uniform(0, 15)} | ({"weight": 2.5} if i % 3 else {})
        for i in range(8)
    ]
    add(great_circle_depot, (49.0, 6.5), customers)
    add(
        ogden_rubber,
        np.array([0.6, 0.01, -0.02]),
        np.array([1.3, 4.0, -2.0]),
        np.linspace(1.1, 4, 11),
        np.sort(uniform(0.1, 2, 11)),
        wrt=(0, 1),
    )
    add(microbiome, normal(0, 0.5, 4), rng.poisson(6, (5, 4)))
    add(
        colour_match,
        uniform(0.2, 1, 3),
        uniform(0.05, 2, (3, 10)),
        uniform(0.5, 1, (3, 10)),
        uniform(0, 1, (10, 3)),
        (55.0, 8.0, -12.0),
    )

    add(
        hawkes_aftershocks,
        np.log([0.4, 0.1, 0.9, 0.05, 1.3]),
        np.sort(uniform(0, 20, 16)),
        3 + rng.exponential(0.5, 16),
        20.0,
    )
    add(array_sidelobes, uniform(0.5, 1, 6), 0.5, wrt=(0, 1))
    add(
        equaliser,
        np.array([[1.0, -0.4, 0.2, -0.5, 0.3], [0.8, 0.3, 0.1, 0.2, 0.4]]),
        normal(0, 2, 16),
    )
    image = ndimage.gaussian_filter(normal(size=(9, 10)), 1.2)
    add(register_scans, np.array([0.11, 0.33, -0.42]), image, image + normal(0, 0.02, (9, 10)))
    stars = normal(size=(6, 3))
    stars /= np.linalg.norm(stars, axis=1, keepdims=True)
    add(
        star_tracker,
        np.array([0.2, -0.1, 0.3]),
        normal(0, 0.02, 3),
        stars,
        stars[:, [1, 0, 2]],
        wrt=(0, 1),
    )
    add(
        laminate_buckling,
        [Ply(a, uniform(0.2, 0.3)) for a in (10.0, 45.0, -40.0, 80.0)],
        np.array([[140, 3, 0], [3, 10, 0], [0, 0, 5.0]]),
    )
    add(lifting_line, uniform(-0.02, 0.02, 5), np.linspace(0.6, 1.2, 5), 8.0, wrt=(0, 1, 2))
    add(wright_fisher, 0.15, 0.4, [(0, 2, 10), (3, 4, 10), (5, 7, 12), (9, 9, 10)], wrt=(0, 1))
    add(rna_partition, {"CG": -1.5, "AU": -0.9, "GU": -0.4}, "GGCAUAGCUAGUC")
    protocol = [(Mode.DISCHARGE, 2.0, 6), (Mode.REST, 0, 4), (Mode.CHARGE, 1.0, 5)]
    add(
        battery_model,
        {"ocv": [3.2, 1.1, -0.3], "Ah": 2.4, "tau": 80.0, "R0": 0.03, "R1": 0.02},
        protocol,
        uniform(3.5, 3.8, 15),
    )
    weather = [
        {"tmin": uniform(2, 12), "tmax": uniform(14, 26), "rad": uniform(5, 12)} for _ in range(25)
    ]
    add(crop_yield, 1.4, 0.03, 6.0, weather, wrt=(0, 1, 2))
    add(bus_replacement, np.array([0.3, 2.5]), rng.integers(0, 10, 20), rng.integers(0, 2, 20))
    add(
        lens_spot,
        np.array([0.2, -0.25, -0.05]),
        [0.6, 0.3, 7.0],
        [1.52, 1.65, 1.0],
        np.linspace(0.1, 1, 5),
        wrt=(0, 1),
    )
    t = np.arange(30) / 8
    add(
        tidal_fit,
        np.array([1.93, 1.02]),
        t,
        np.cos(12.1 * t) + 0.4 * np.sin(6.3 * t) + normal(0, 0.1, 30),
    )
    W = sp.csr_matrix((np.roll(np.eye(10), 1, 0) + np.roll(np.eye(10), -1, 0)) / 2)
    add(spatial_lag, np.array([0.3, -0.2, 0.5, 1.0]), normal(size=10), normal(size=(10, 2)), W)
    add(
        tight_binding,
        [2.6, 2.8, 2.7],
        np.array([0.4, -0.3]),
        normal(size=(5, 2)),
        np.sort(normal(0, 4, (5, 2))),
        wrt=(0, 1),
    )
    add(resonance_fit, np.array([8.0, 12.0, 3.1, 0.3, 0.7]), uniform(2, 4, 20))

    antoine = [(3.99, 1070.6, -40.45), (4.00, 1171.5, -48.78), (4.03, 1268.6, -56.2)]
    add(flash_drum, 342.0, 1.0, np.array([0.35, 0.3, 0.35]), antoine, wrt=(0, 1, 2))
    add(projectile_range, 22.0, 0.7, 0.03, wrt=(0, 1, 2))
    add(gene_circuit, np.log([2.0, 3.0, 0.6]), np.linspace(0, 6, 9), uniform(0, 1, 9))
    corridors = [(0, 1, 8.0), (0, 2, 5.0), (2, 1, 2.0), (1, 3, 9.0), (2, 4, 16.0), (3, 4, 1.5)]
    add(evacuation_time, uniform(0.9, 1.4, 6), corridors, 0, {4})
    add(tennis_match, 0.63, 0.39, wrt=(0, 1))
    add(granular_packing, uniform(0, 3, (12, 2)), 0.5, wrt=(0, 1))
    add(hartree_fock, np.array([0.4, 2.0, 13.0]))
    add(
        building_heat,
        np.log([1.5, 4.0, 3.0, 12.0]),
        normal(5, 2, 14),
        uniform(0, 4, 14),
        normal(19, 0.5, 14),
    )
    add(
        groundwater_heads, normal(0, 0.4, 12), 0.1, [2, 5, 8], np.array([1.2, 1.9, 1.3]), wrt=(0, 1)
    )
    add(monopoly_profit, 0.3, 0.8, wrt=(0, 1))
    add(river_network, 0.3, 1.1, rng.gamma(1, 1, 14), uniform(1, 5, 14), wrt=(0, 1))
    return c
