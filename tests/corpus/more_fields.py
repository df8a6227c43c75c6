"""Forty objective functions from the natural, engineering and social sciences."""

import math
from collections import defaultdict, deque
from dataclasses import dataclass, field
from functools import reduce

import numpy as np
from scipy import (
    constants,
    integrate,
    interpolate,
    linalg,
    optimize,
    signal,
    sparse,
    special,
    stats,
)
from scipy.sparse.linalg import spsolve
from scipy.spatial.distance import pdist, squareform

# ---------------------------------------------------------------- easy


def occupancy(params, history, elevation):
    """Single-season site occupancy with missing visits (ecology)."""
    psi = special.expit(params[0] + params[1] * elevation)
    p = special.expit(params[2])
    cell = p**history * (1 - p) ** (1 - history)
    never_seen = np.nansum(history, axis=1) == 0
    lik = psi * np.nanprod(cell, axis=1) + (1 - psi) * never_seen
    return -np.log(lik).sum()


def planck(wav, T):
    """Spectral radiance of a black body."""
    a = 2.0 * constants.h * constants.c**2
    return a / (wav**5 * np.expm1(constants.h * constants.c / (wav * constants.k * T)))


def stellar_photometry(T, log_scale, ebv, bands, mags):
    """Reddened black body against broad-band magnitudes (astronomy)."""
    chi2 = 0
    for name, (mag, err) in mags.items():
        wav, R = bands[name]
        model = -2.5 * np.log10(10**log_scale * planck(wav * 1e-9, T)) + R * ebv
        chi2 += ((mag - model) / err) ** 2
    return chi2


def voigt_peaks(p, shift, counts):
    """Voigt peaks on a polynomial baseline (spectroscopy)."""
    model = np.polyval(p[-3:], shift)
    for area, centre, sigma, gamma in p[:-3].reshape(-1, 4):
        model += area * special.voigt_profile(shift - centre, sigma, gamma)
    return np.linalg.norm(model - counts)


def makeham_annuity(A, B, c, i, age=65, omega=110):
    """Whole-life annuity due under Makeham's law, rates per thousand (actuarial science)."""
    v = 1 / (1 + i)
    value, alive = 0, 1
    for k, x in enumerate(range(age, omega + 1)):
        value += alive * v**k
        alive *= math.exp(-(A + B * pow(c, x) * (c - 1) / math.log(c)) / 1000)
    return value


def lee_carter(ax, bx, kt, deaths, exposure):
    """Poisson deviance of a Lee-Carter mortality surface (demography)."""
    bx = bx / bx.sum()
    kt = kt - np.average(kt)
    fitted = exposure * np.exp(ax[:, None] + np.outer(bx, kt))
    return 2 * np.sum(special.xlogy(deaths, deaths / fitted) - (deaths - fitted))


def leslie_growth(fecundity, survival):
    """Asymptotic growth rate of an age-structured population (ecology)."""
    L = np.diag(survival, k=-1)
    L[0, :] = fecundity
    return np.log(max(np.linalg.eigvals(L).real))


def randles_impedance(p, freq, Z_measured):
    """Equivalent circuit with a constant-phase element (electrochemistry)."""
    Rs, Rct, Q, n, sigma = p
    jw = 2j * np.pi * freq
    Z = Rs + 1 / (Q * jw**n + 1 / (Rct + sigma / np.sqrt(jw)))
    return np.sum(np.abs(Z - Z_measured) ** 2 / np.abs(Z_measured) ** 2)


def cox_partial(beta, X, time, event):
    """Cox partial likelihood (epidemiology)."""
    order = np.argsort(-time)
    eta = X[order] @ beta
    log_risk = np.logaddexp.accumulate(eta)
    return -np.sum((eta - log_risk)[event[order].astype(bool)])


def ordered_probit(params, X, y):
    """Ordered probit (econometrics)."""
    k = X.shape[1]
    cuts = np.r_[-np.inf, np.cumsum(np.append(params[k], np.exp(params[k + 1 :]))), np.inf]
    xb = X.dot(params[:k])
    prob = stats.norm.cdf(cuts[y + 1] - xb) - stats.norm.cdf(cuts[y] - xb)
    return -np.mean(np.log(prob))


def flood_gev(params, maxima, years):
    """Extreme value fit with a trend in location (climatology)."""
    mu0, mu1, log_scale, shape = params
    loc = mu0 + mu1 * (years - years.mean()) / years.std()
    return -stats.genextreme.logpdf(maxima, shape, loc=loc, scale=np.exp(log_scale)).sum()


def pumping_test(logT, logS, wells, points, t, observed):
    """Theis drawdown superposed over wells (hydrogeology)."""
    T, S = 10**logT, 10**logS
    residuals = []
    for (x, y), obs in zip(points, observed):
        s = sum(
            w["Q"]
            / (4 * np.pi * T)
            * special.exp1(math.dist((x, y), w["xy"]) ** 2 * S / (4 * T * t))
            for w in wells
        )
        residuals.extend(s - obs)
    return np.sqrt(np.mean(np.square(residuals)))


def nrtl_bubble(tau_off, x, psat, p_obs, alpha=0.3):
    """Bubble pressures from NRTL activity coefficients (chemical engineering)."""
    n = x.shape[1]
    tau = np.zeros((n, n))
    tau[~np.eye(n, dtype=bool)] = tau_off
    G = np.exp(-alpha * tau)
    err = []
    for xi, P in zip(x, p_obs):
        S = xi @ G
        C = xi @ (tau * G)
        ln_gamma = C / S + (G * (tau - C / S)) @ (xi / S)
        err.append(abs(np.inner(xi * np.exp(ln_gamma), psat) / P - 1))
    return 100 * np.mean(err)


# ---------------------------------------------------------------- typical


def supernova_chi2(theta, z, mu, cov):
    """Distance moduli in a flat wCDM universe (cosmology)."""
    H0, Om, w = theta
    grid = np.linspace(0, z.max() * 1.05, 60)
    E = np.sqrt(Om * (1 + grid) ** 3 + (1 - Om) * (1 + grid) ** (3 * (1 + w)))
    chi = integrate.cumulative_trapezoid(1 / E, grid, initial=0)
    dL = (1 + z) * 299792.458 / H0 * np.interp(z, grid, chi)
    r = mu - (5 * np.log10(dL) + 25)
    return r @ linalg.solve(cov, r, assume_a="pos")


def coating_reflectance(thickness, indices, wavelengths, n_sub=1.52):
    """Mean reflectance of a thin-film stack (optics)."""
    R = []
    for lam in wavelengths:
        M = np.identity(2, dtype=complex)
        for n, d in zip(indices, thickness):
            delta = 2 * np.pi * n * d / lam
            M = M @ np.array(
                [[np.cos(delta), 1j * np.sin(delta) / n], [1j * n * np.sin(delta), np.cos(delta)]]
            )
        B, C = M @ [1, n_sub]
        R.append(abs((B - C) / (B + C)) ** 2)
    return np.mean(R)


def phase_retrieval(coeffs, psf):
    """Low-order aberrations from a point spread function (optics)."""
    n = psf.shape[0]
    y, x = np.mgrid[-2 : 2 : n * 1j, -2 : 2 : n * 1j]
    rho, phi = np.hypot(x, y), np.arctan2(y, x)
    modes = [
        2 * rho**2 - 1,
        rho**2 * np.cos(2 * phi),
        rho**2 * np.sin(2 * phi),
        (3 * rho**3 - 2 * rho) * np.cos(phi),
    ]
    pupil = (rho <= 1) * np.exp(1j * np.tensordot(coeffs, modes, axes=1))
    image = np.abs(np.fft.fftshift(np.fft.fft2(pupil))) ** 2
    image /= image.sum()
    return np.sum((image - psf) ** 2) * 1e3


def magnetotelluric(log_rho, thick, periods, rho_obs, phase_obs, smooth=0.05):
    """Layered-earth magnetotelluric inversion (geophysics)."""
    import cmath

    mu0 = 4e-7 * math.pi
    rho = 10**log_rho
    misfit = 0.0
    for k, T in enumerate(periods):
        w = 2 * math.pi / T
        Z = cmath.sqrt(1j * w * mu0 * rho[-1])
        for j in reversed(range(len(thick))):
            Zj = cmath.sqrt(1j * w * mu0 * rho[j])
            th = cmath.tanh(Zj / rho[j] * thick[j])
            Z = Zj * (Z + Zj * th) / (Zj + Z * th)
        misfit += math.log10(abs(Z) ** 2 / (w * mu0) / rho_obs[k]) ** 2
        misfit += (math.degrees(cmath.phase(Z)) - phase_obs[k]) ** 2 / 100
    return misfit + smooth * np.sum(np.diff(log_rho, 2) ** 2)


def truss_compliance(areas, nodes, bars, loads, fixed, E=200.0):
    """Compliance of a plane truss (structural engineering)."""
    ndof = 2 * len(nodes)
    K = np.zeros((ndof, ndof))
    for A, (i, j) in zip(areas, bars):
        dx, dy = nodes[j] - nodes[i]
        L = math.sqrt(dx * dx + dy * dy)
        b = np.array([-dx, -dy, dx, dy]) / L
        dofs = [2 * i, 2 * i + 1, 2 * j, 2 * j + 1]
        K[np.ix_(dofs, dofs)] += E * A / L * np.outer(b, b)
    F = np.zeros(ndof)
    for dof, value in loads.items():
        F[dof] = value
    free = np.setdiff1d(np.arange(ndof), fixed)
    u = np.zeros(ndof)
    u[free] = np.linalg.solve(K[free][:, free], F[free])
    return F @ u


def modal_updating(k, masses, f_measured, shapes):
    """Storey stiffnesses from measured modes (structural dynamics)."""
    K = np.diag(k + np.append(k[1:], 0)) - np.diag(k[1:], 1) - np.diag(k[1:], -1)
    w2, phi = linalg.eigh(K, np.diag(masses))
    f = np.sqrt(w2) / (2 * np.pi)
    cost = 0
    for m in range(len(f_measured)):
        mac = (phi[:, m] @ shapes[m]) ** 2 / ((phi[:, m] @ phi[:, m]) * (shapes[m] @ shapes[m]))
        cost += (f[m] / f_measured[m] - 1) ** 2 + (1 - mac)
    return cost


def renewal_epidemic(log_R, shape, scale, cases, seed=5.0):
    """Renewal equation with a weekly reproduction number (epidemiology)."""
    w = np.diff(stats.gamma.cdf(np.arange(9), a=shape, scale=scale))
    w /= w.sum()
    R = np.repeat(np.exp(log_R), 7)[: len(cases)]
    inc = np.zeros(len(cases))
    inc[0] = seed
    for t in range(1, len(cases)):
        past = inc[max(0, t - len(w)) : t][::-1]
        inc[t] = R[t] * np.dot(past, w[: len(past)])
    expected = np.convolve(inc, [0.2, 0.5, 0.3])[: len(cases)]
    return -stats.nbinom.logpmf(cases, 10, 10 / (10 + expected)).sum()


def arma_css(params, y, p, q):
    """Conditional sum of squares of an ARMA model (econometrics)."""
    const, ar, ma = np.split(params, [1, 1 + p])
    assert len(ma) == q, "wrong number of parameters"
    resid = signal.lfilter(np.r_[1, -ar], np.r_[1, ma], y - const)
    return len(y) / 2 * np.log(resid[p:].var())


class Neuron:
    """Squid axon membrane."""

    E_Na, E_K, E_L = 50.0, -77.0, -54.4

    def __init__(self, g_Na, g_K, g_L):
        """Start at rest."""
        self.g_Na, self.g_K, self.g_L = g_Na, g_K, g_L
        self.V = -65.0
        self.gates = {name: a / (a + b) for name, (a, b) in self.rates(self.V).items()}

    @staticmethod
    def rates(V):
        """Opening and closing rates."""
        return {
            "m": (0.1 * (V + 40) / (1 - np.exp(-(V + 40) / 10)), 4 * np.exp(-(V + 65) / 18)),
            "h": (0.07 * np.exp(-(V + 65) / 20), 1 / (1 + np.exp(-(V + 35) / 10))),
            "n": (0.01 * (V + 55) / (1 - np.exp(-(V + 55) / 10)), 0.125 * np.exp(-(V + 65) / 80)),
        }

    def step(self, I, dt):
        """One Euler step."""
        for name, (a, b) in self.rates(self.V).items():
            self.gates[name] += dt * (a * (1 - self.gates[name]) - b * self.gates[name])
        m, h, n = (self.gates[g] for g in "mhn")
        self.V += dt * (
            I
            - self.g_Na * m**3 * h * (self.V - self.E_Na)
            - self.g_K * n**4 * (self.V - self.E_K)
            - self.g_L * (self.V - self.E_L)
        )
        return self.V


def hodgkin_huxley(g, current, recorded, dt=0.025):
    """Conductances from a voltage trace (neuroscience)."""
    cell = Neuron(*g)
    trace = np.array([cell.step(I, dt) for I in current])
    return np.mean((trace - recorded) ** 2)


def wiener_density(t, v, a, w, eps=1e-12):
    """First-passage density at the lower bound, by the large-time series."""
    u = t / a**2
    total, k = 0.0, 1
    while True:
        size = k * math.exp(-((k * math.pi) ** 2) * u / 2)
        total += size * math.sin(k * math.pi * w)
        if size < eps:
            break
        k += 1
    return math.pi / a**2 * math.exp(-v * a * w - v**2 * t / 2) * total


def drift_diffusion(params, trials):
    """Reaction times and choices (cognitive neuroscience)."""
    ll = 0
    for trial in trials:
        v = params["drift"][trial["condition"]]
        t = trial["rt"] - params["t0"]
        if t <= 0:
            ll += math.log(1e-10)
        elif trial["correct"]:
            ll += math.log(wiener_density(t, -v, params["a"], 1 - params["z"]))
        else:
            ll += math.log(wiener_density(t, v, params["a"], params["z"]))
    return -ll


def lqr_design(log_weights, A, B, x0):
    """Tune LQR weights for a quadratic closed-loop cost (control)."""
    Q = np.diag(np.exp(log_weights[:-1]))
    R = np.atleast_2d(np.exp(log_weights[-1]))
    P = linalg.solve_continuous_are(A, B, Q, R)
    K = np.linalg.solve(R, B.T @ P)
    X = linalg.solve_continuous_lyapunov((A - B @ K).T, -(np.eye(len(A)) + 0.1 * K.T @ K))
    return x0 @ X @ x0


@dataclass
class PID:
    """Controller with a clamped output."""

    kp: float
    ki: float
    kd: float
    limit: float = 2.0
    integral: float = 0.0
    last: float | None = None

    def __call__(self, error, dt):
        """Next output."""
        slope = 0.0 if self.last is None else (error - self.last) / dt
        self.last = error
        u = self.kp * error + self.ki * self.integral + self.kd * slope
        if abs(u) < self.limit:
            self.integral += error * dt
        return max(-self.limit, min(self.limit, u))


def pid_itae(gains, tau, delay_steps=3, dt=0.1, t_end=5.0):
    """Step response of a first-order plant with dead time (process control)."""
    pid = PID(*gains)
    pipe = deque([0.0] * delay_steps)
    y = cost = 0.0
    for t in np.arange(0, t_end, dt):
        pipe.append(pid(1.0 - y, dt))
        y += dt * (pipe.popleft() - y) / tau
        cost += t * abs(1.0 - y) * dt
    return cost


def stop_loss(lam, mu, sigma, retention=6, size=25):
    """Stop-loss premium by Panjer's recursion (actuarial science)."""
    edges = np.arange(size + 1) + 0.5
    f = np.diff(stats.lognorm(s=sigma, scale=np.exp(mu)).cdf(edges), prepend=0)
    g = [np.exp(lam * (f[0] - 1))]
    for s in range(1, size + 1):
        g.append(lam / s * sum(j * f[j] * g[s - j] for j in range(1, s + 1)))
    return sum(max(s - retention, 0) * p for s, p in enumerate(g))


def kriging_loo(theta, coords, z):
    """Leave-one-out error of ordinary kriging with a spherical variogram (geostatistics)."""
    nugget, sill, rng = np.exp(theta)
    h = squareform(pdist(coords))
    gamma = np.where(h < rng, nugget + sill * (1.5 * h / rng - 0.5 * (h / rng) ** 3), nugget + sill)
    np.fill_diagonal(gamma, 0)
    n = len(z)
    sse = 0
    for i in range(n):
        G = np.delete(np.delete(gamma, i, axis=0), i, axis=1)
        A = np.block([[G, np.ones((n - 1, 1))], [np.ones((1, n - 1)), np.zeros((1, 1))]])
        weights = np.linalg.solve(A, np.append(np.delete(gamma[i], i), 1))[:-1]
        sse += (weights @ np.delete(z, i) - z[i]) ** 2
    return sse / n


def football_ratings(attack, defence, home, rho, matches):
    """Dixon-Coles model of match scores (sports statistics)."""

    def tau(x, y, lam, mu):
        if (x, y) == (0, 0):
            return 1 - lam * mu * rho
        if (x, y) == (0, 1):
            return 1 + lam * rho
        if (x, y) == (1, 0):
            return 1 + mu * rho
        return 1 - rho if x == y == 1 else 1.0

    ll = 0.0
    for h, a, x, y in matches:
        lam = math.exp(attack[h] - defence[a] + home)
        mu = math.exp(attack[a] - defence[h])
        ll += (
            math.log(tau(x, y, lam, mu) * lam**x * mu**y / (math.factorial(x) * math.factorial(y)))
            - lam
            - mu
        )
    return -ll + sum(attack.values()) ** 2


def wind_farm(xy, rose, D=1.0, k=0.05, ct=0.8):
    """Power of a wind farm under Gaussian wakes (wind energy)."""
    power = 0
    for direction, speed, weight in rose:
        c, s = np.cos(np.radians(direction)), np.sin(np.radians(direction))
        x, y = (xy @ np.array([[c, -s], [s, c]])).T
        dx, dy = np.subtract.outer(x, x), np.subtract.outer(y, y)
        deficit = np.zeros_like(dx)
        i, j = np.where(dx > 0)
        width = k * dx[i, j] + D / np.sqrt(8)
        deficit[i, j] = (1 - np.sqrt(1 - ct / (8 * width**2 / D**2))) * np.exp(
            -0.5 * (dy[i, j] / width) ** 2
        )
        power += weight * np.sum((speed * (1 - deficit.sum(1))) ** 3)
    return -power / 1e3


def ising_variational(angles, h, n=3):
    """Variational energy of a transverse-field Ising chain (quantum computing)."""
    I2, X, Z = np.eye(2), np.array([[0, 1], [1, 0]]), np.diag([1, -1])

    def on(sites, op):
        return reduce(np.kron, [op if q in sites else I2 for q in range(n)])

    H_zz = -sum(on((q, q + 1), Z) for q in range(n - 1))
    H_x = -sum(on((q,), X) for q in range(n))
    psi = np.ones(2**n, dtype=complex) / np.sqrt(2**n)
    for gamma, beta in angles:
        psi = linalg.expm(-1j * beta * H_x) @ (np.exp(-1j * gamma * np.diag(H_zz)) * psi)
    return np.vdot(psi, (H_zz + h * H_x) @ psi).real


def glacier_volume(A, ela, bed, dx=500.0, years=12):
    """Shallow-ice flowline (glaciology)."""
    H = np.maximum(120 - 12.0 * np.arange(bed.size), 1.0)
    for _ in range(years):
        surface = bed + H
        slope = np.gradient(surface, dx)
        flux = -A * 1e-5 * H**5 * np.abs(slope) ** 2 * slope
        balance = np.minimum(0.006 * (surface - ela), 1.0)
        padded = np.pad(flux, 1, mode="edge")
        H += balance - (padded[2:] - padded[:-2]) / (2 * dx)
        H[H < 0] = 0
    return integrate.simpson(H, dx=dx) / 1e4


# ---------------------------------------------------------------- hard


def predator_prey(theta, t, counts):
    """Lotka-Volterra fit through odeint (ecology)."""

    def rhs(z, t, a, b, c, d):
        hare, lynx = z
        return [a * hare - b * hare * lynx, -c * lynx + d * hare * lynx]

    z = integrate.odeint(rhs, theta[4:], t, args=tuple(theta[:4]), rtol=1e-12, atol=1e-12)
    return np.sum((np.log(z) - np.log(counts)) ** 2)


REACTIONS = [({"A": 1, "B": 1}, {"C": 1}), ({"C": 1}, {"A": 1, "B": 1}), ({"C": 2}, {"D": 1})]


def reaction_network(log_k, initial, times, measured):
    """Mass-action kinetics through solve_ivp (chemistry)."""
    species = sorted(initial)
    index = {s: i for i, s in enumerate(species)}

    def rates(t, c):
        dc = np.zeros(len(species))
        for k, (reactants, products) in zip(np.exp(log_k), REACTIONS):
            r = k * np.prod([c[index[s]] ** n for s, n in reactants.items()])
            for s, n in reactants.items():
                dc[index[s]] -= n * r
            for s, n in products.items():
                dc[index[s]] += n * r
        return dc

    sol = integrate.solve_ivp(
        rates, (0, times[-1]), [initial[s] for s in species], t_eval=times, rtol=1e-11, atol=1e-12
    )
    if not sol.success:
        return 1e6
    return np.sum((sol.y[index["D"]] - measured) ** 2)


def titration(pKa, c_acid, volumes, pH_obs, v0=25.0, c_base=1.0):
    """Titration of a diprotic acid by root finding (analytical chemistry)."""
    K1, K2 = 10.0 ** -np.asarray(pKa)

    def charge(pH, v):
        h = 10**-pH
        bound = (K1 * h + 2 * K1 * K2) / (h * h + K1 * h + K1 * K2)
        return h - 1e-14 / h + (c_base * v - c_acid * v0 * bound) / (v0 + v)

    pH = np.array([optimize.brentq(charge, 0, 14, args=(v,), xtol=1e-14) for v in volumes])
    return np.sum((pH - pH_obs) ** 2)


def debye_heat_capacity(theta_D, gamma, T, C_obs):
    """Debye and electronic heat capacity by quadrature (solid-state physics)."""

    def lattice(temp):
        value, _ = integrate.quad(
            lambda x: x**4 * np.exp(x) / (np.exp(x) - 1) ** 2, 0, theta_D / temp
        )
        return 9 * constants.R * (temp / theta_D) ** 3 * value

    return np.sum((np.vectorize(lattice)(T) + gamma * T - C_obs) ** 2)


@dataclass
class Clade:
    """Node of a rooted tree."""

    branch: int
    name: str = ""
    children: list = field(default_factory=list)


def tree_likelihood(lengths, kappa, tree, alignment, freqs):
    """Felsenstein pruning under the HKY model (phylogenetics)."""
    Q = np.tile(freqs, (4, 1))
    for i, j in [(0, 2), (2, 0), (1, 3), (3, 1)]:
        Q[i, j] *= kappa
    Q -= np.diag(Q.sum(axis=1))
    Q /= -freqs @ np.diag(Q)

    def partial(node):
        if not node.children:
            return np.eye(4)[["ACGT".index(base) for base in alignment[node.name]]]
        L = 1.0
        for child in node.children:
            L = L * (partial(child) @ linalg.expm(Q * lengths[child.branch]).T)
        return L

    return -np.log(partial(tree) @ freqs).sum()


def demand_gmm(sigma, X, Z, shares, market, draws):
    """Random-coefficient logit demand by contraction and GMM (industrial organisation)."""
    delta = np.zeros(len(shares))
    for m in np.unique(market):
        rows = market == m
        s = shares[rows]
        mu = (X[rows] * sigma) @ draws.T
        d = np.log(s) - np.log(1 - s.sum())
        for _ in range(500):
            e = np.exp(d[:, None] + mu)
            new = d + np.log(s / (e / (1 + e.sum(0))).mean(1))
            if np.allclose(new, d, rtol=0, atol=1e-14):
                break
            d = new
        else:
            raise RuntimeError("contraction did not converge")
        delta[rows] = d
    W = np.linalg.pinv(Z.T @ Z)
    beta = np.linalg.lstsq(Z @ W @ Z.T @ X, delta, rcond=None)[0]
    g = Z.T @ (delta - X @ beta)
    return g @ W @ g


def heat_sink(density, n, penal=3):
    """Thermal compliance of a conducting grid, assembled sparsely (topology optimisation)."""
    kappa = 1e-2 + density.reshape(n, n) ** penal
    rows, cols, vals = [], [], []
    for i, j in np.ndindex(n, n):
        for a, b in ((i + 1, j), (i, j + 1)):
            if a < n and b < n:
                g = 2 / (1 / kappa[i, j] + 1 / kappa[a, b])
                p, q = i * n + j, a * n + b
                rows += [p, q, p, q]
                cols += [p, q, q, p]
                vals += [g, g, -g, -g]
    K = sparse.coo_matrix((vals, (rows, cols)), shape=(n * n, n * n)).tocsr()
    f = np.full(n * n - 1, 1 / n**2)
    return f @ spsolve(K[1:, 1:], f)


def rotation_curve(v_knots, inclination, r_knots, radii, v_los):
    """Spline rotation curve with a curvature penalty (galactic dynamics)."""
    spline = interpolate.CubicSpline(r_knots, v_knots, bc_type="natural")
    resid = spline(radii) * np.sin(np.deg2rad(inclination)) - v_los
    return np.sum(special.huber(5.0, resid)) + 0.1 * np.sum(spline(r_knots, 2) ** 2)


def route_choice(tolls, links, routes, demand, theta=0.4, iterations=8):
    """Total travel time at a logit traffic assignment (transport planning)."""

    def times(flow):
        return {e: t0 * (1 + 0.15 * (flow[e] / cap) ** 4) for e, (t0, cap) in links.items()}

    flow = defaultdict(float)
    for it in range(1, iterations + 1):
        t = times(flow)
        target = defaultdict(float)
        for od, paths in routes.items():
            cost = np.array(
                [sum(t[e] + tolls.get(e, 0) for e in zip(path, path[1:])) for path in paths]
            )
            for path, share in zip(paths, special.softmax(-theta * cost)):
                for e in zip(path[:-1], path[1:]):
                    target[e] += demand[od] * share
        for e in links:
            flow[e] += (target[e] - flow[e]) / it
    return sum(flow[e] * t for e, t in times(flow).items())


def power_flow_losses(injection, lines, n_bus):
    """Losses after a Gauss-Seidel load flow (power systems)."""
    Y = np.zeros((n_bus, n_bus), complex)
    for a, b, r, x in lines:
        y = 1 / complex(r, x)
        Y[[a, b], [a, b]] += y
        Y[a, b] -= y
        Y[b, a] -= y
    S = injection[:, 0] + 1j * injection[:, 1]
    V = np.ones(n_bus, dtype=np.complex128)
    change = np.inf
    while change > 1e-14:
        old = V.copy()
        for i in range(1, n_bus):
            V[i] += (np.conj(S[i - 1] / V[i]) - Y[i] @ V) / Y[i, i]
        change = abs(V - old).max()
    return 100 * np.real(V @ (Y @ V).conj())


def cases():
    """Name -> (function, arguments, positions of the differentiated arguments)."""
    rng = np.random.default_rng(202)
    normal, uniform = rng.normal, rng.uniform
    c = {}

    def add(function, *args, wrt=(0,)):
        c[function.__name__] = (function, args, wrt)

    history = (uniform(size=(14, 4)) < 0.3).astype(float)
    history[[1, 5, 8], [0, 3, 2]] = np.nan
    add(occupancy, np.array([0.3, -0.6, -0.4]), history, normal(size=14))
    bands = {"B": (445, 4.1), "V": (551, 3.1), "R": (658, 2.3), "I": (806, 1.5)}
    mags = {b: (m + normal(0, 0.05), 0.1) for b, m in zip("BVI", (9.4, 9.2, 9.3))}
    add(stellar_photometry, 5800.0, -17.0, 0.1, bands, mags, wrt=(0, 1, 2))
    shift = np.linspace(-4, 4, 30)
    add(
        voigt_peaks,
        np.array([3, -1, 0.4, 0.3, 2, 1.5, 0.5, 0.2, 0.01, 0.05, 0.3]),
        shift,
        uniform(0, 2, 30),
    )
    add(makeham_annuity, 2.0, 2.7, 1.04 + uniform(0, 0.01), 0.04, wrt=(0, 1, 2, 3))
    add(
        lee_carter,
        np.linspace(-6, -3, 5),
        uniform(0.5, 1, 5),
        np.linspace(2, -2, 6),
        rng.poisson(3, (5, 6)),
        uniform(200, 400, (5, 6)),
        wrt=(0, 1, 2),
    )
    add(leslie_growth, uniform(0.2, 1.5, 4), uniform(0.4, 0.9, 3), wrt=(0, 1))
    add(
        randles_impedance,
        np.array([1.0, 5.0, 0.02, 0.85, 2.0]),
        np.logspace(-1, 3, 12),
        uniform(1, 7, 12) - 1j * uniform(0, 2, 12),
    )
    X = normal(size=(20, 3))
    add(cox_partial, normal(0, 0.5, 3), X, rng.exponential(5, 20), rng.integers(0, 2, 20))
    add(ordered_probit, np.array([0.4, -0.3, 0.2, -0.8, -0.2, 0.1]), X, rng.integers(0, 4, 20))
    add(flood_gev, np.array([10.0, 0.4, 0.8, -0.12]), rng.gumbel(10, 2, 25), np.arange(1990, 2015))
    wells = [{"xy": (0.0, 0.0), "Q": 500.0}, {"xy": (120.0, 40.0), "Q": 300.0}]
    add(
        pumping_test,
        2.2,
        -3.1,
        wells,
        [(30.0, 10.0), (80.0, -25.0)],
        np.geomspace(0.01, 2, 7),
        uniform(0.2, 2, (2, 7)),
        wrt=(0, 1),
    )
    add(
        nrtl_bubble,
        uniform(-0.3, 1.2, 6),
        rng.dirichlet([2, 2, 2], 6),
        np.array([55.0, 30.0, 12.0]),
        uniform(25, 50, 6),
    )

    z = np.sort(uniform(0.05, 1.2, 12))
    add(
        supernova_chi2,
        np.array([70.0, 0.3, -0.9]),
        z,
        43.2 + 5 * np.log10(z * (1 + z / 2)) + normal(0, 0.1, 12),
        0.02 * np.eye(12) + 0.003,
    )
    add(coating_reflectance, uniform(60, 130, 4), [1.38, 2.1, 1.46, 2.3], np.linspace(420, 680, 6))
    add(phase_retrieval, normal(0, 0.5, 4), rng.dirichlet(np.ones(144)).reshape(12, 12))
    add(
        magnetotelluric,
        np.array([2.0, 1.1, 2.6, 1.7]),
        [300.0, 800.0, 2500.0],
        np.logspace(-2, 2, 6),
        uniform(20, 120, 6),
        uniform(30, 60, 6),
    )
    nodes = np.array([[0, 0], [0, 1], [1, 0], [1, 1], [2, 0.0]]) + normal(0, 0.03, (5, 2))
    add(
        truss_compliance,
        uniform(0.5, 2, 7),
        nodes,
        [(0, 2), (1, 3), (1, 2), (0, 3), (2, 3), (2, 4), (3, 4)],
        {9: -10.0, 6: 2.0},
        [0, 1, 2, 3],
        wrt=(0, 1),
    )
    add(
        modal_updating,
        uniform(80, 120, 4),
        uniform(1, 2, 4),
        [0.5, 1.3],
        [np.array([0.3, 0.6, 0.9, 1]), np.array([1, 1, 0, -1.0])],
    )
    add(renewal_epidemic, np.array([0.7, 0.3, -0.1]), 2.5, 1.4, rng.poisson(4, 19), wrt=(0, 1, 2))
    add(arma_css, np.array([0.1, 0.5, -0.2, 0.3]), normal(size=40), 2, 1)
    add(
        hodgkin_huxley,
        np.array([120.0, 36.0, 0.3]),
        15 + normal(size=40),
        np.linspace(-65, -50, 40),
    )
    trials = [
        {
            "condition": ("easy", "hard")[i % 2],
            "rt": uniform(0.45, 1.4),
            "correct": bool(uniform() < 0.7),
        }
        for i in range(10)
    ]
    add(
        drift_diffusion,
        {"drift": {"easy": 1.6, "hard": 0.5}, "a": 1.4, "z": 0.45, "t0": 0.25},
        trials,
    )
    add(
        lqr_design,
        normal(0, 0.5, 4),
        np.array([[0, 1, 0], [2, -0.3, 1], [0, 0, -2.0]]),
        np.array([[0], [0], [2.0]]),
        np.array([1.0, 0, 0.5]),
    )
    add(pid_itae, [2.4, 1.3, 0.15], 1.2 + uniform(0, 0.1), wrt=(0, 1))
    add(stop_loss, 2.5, 0.6 + uniform(0, 0.1), 0.5, wrt=(0, 1, 2))
    add(kriging_loo, np.log([0.1, 1.0, 6.0]), uniform(0, 10, (8, 2)), normal(size=8))
    teams = ["north", "south", "east", "west"]
    matches = [
        (h, a, int(rng.poisson(1.2)), int(rng.poisson(0.9))) for h in teams for a in teams if h != a
    ]
    add(
        football_ratings,
        {t: normal(0, 0.2) for t in teams},
        {t: normal(0, 0.2) for t in teams},
        0.25,
        -0.08,
        matches,
        wrt=(0, 1, 2, 3),
    )
    add(wind_farm, uniform(0, 6, (6, 2)), [(0, 8.0, 0.5), (70, 10.0, 0.3), (200, 6.0, 0.2)])
    add(ising_variational, uniform(0.1, 0.8, (2, 2)), 0.7, wrt=(0, 1))
    add(glacier_volume, 5.0, 2600.0, np.linspace(3000, 2200, 13) + normal(0, 5, 13), wrt=(0, 1))

    add(
        predator_prey,
        np.array([0.55, 0.28, 0.8, 0.24, 3.3, 0.6]),
        np.linspace(0, 4, 7),
        uniform(1, 6, (7, 2)),
    )
    add(
        reaction_network,
        np.log([1.5, 0.3, 0.8]),
        {"A": 1.0, "B": 0.8, "C": 0.0, "D": 0.0},
        np.linspace(0.3, 2, 5),
        uniform(0, 0.2, 5),
    )
    add(
        titration,
        [2.9, 5.6],
        0.55,
        np.array([2.0, 6, 10, 16, 20, 23]),
        np.linspace(2.4, 6.5, 6) + normal(0, 0.1, 6),
        wrt=(0, 1),
    )
    add(
        debye_heat_capacity,
        310.0,
        0.007,
        np.array([30.0, 60, 100, 180, 300]),
        np.array([1.7, 8.6, 16, 22, 24.5]) + normal(0, 0.1, 5),
        wrt=(0, 1),
    )
    tree = Clade(
        -1,
        children=[
            Clade(0, children=[Clade(1, "human"), Clade(2, "chimp")]),
            Clade(3, "gorilla"),
            Clade(4, "gibbon"),
        ],
    )
    alignment = {
        "human": "ACGTTAGCAT",
        "chimp": "ACGTCAGCAT",
        "gorilla": "ACATTAGCGT",
        "gibbon": "GCATTCGCGA",
    }
    add(
        tree_likelihood,
        uniform(0.05, 0.3, 5),
        2.5,
        tree,
        alignment,
        np.array([0.3, 0.2, 0.2, 0.3]),
        wrt=(0, 1),
    )
    X = normal(size=(9, 2))
    add(
        demand_gmm,
        np.array([0.6, 0.9]),
        X,
        np.hstack([X, normal(size=(9, 2))]),
        uniform(0.05, 0.2, 9),
        np.repeat([1, 2, 3], 3),
        normal(size=(10, 2)),
    )
    add(heat_sink, uniform(0.3, 0.9, 16), 4)
    add(
        rotation_curve,
        np.array([20.0, 110, 170, 195, 200]),
        62.0,
        np.array([0.0, 2, 4, 7, 12]),
        uniform(0.3, 11.5, 14),
        uniform(100, 180, 14),
        wrt=(0, 1),
    )
    links = {
        (1, 2): (4.0, 30),
        (1, 3): (6.0, 40),
        (2, 3): (1.0, 20),
        (2, 4): (6.5, 35),
        (3, 4): (3.5, 45),
    }
    routes = {(1, 4): [[1, 2, 4], [1, 3, 4], [1, 2, 3, 4]], (2, 4): [[2, 4], [2, 3, 4]]}
    add(
        route_choice,
        {(2, 3): 0.8, (3, 4): 0.3 + uniform()},
        links,
        routes,
        {(1, 4): 55.0, (2, 4): 20.0},
    )
    add(
        power_flow_losses,
        -uniform(0.1, 0.4, (3, 2)),
        [
            (0, 1, 0.02, 0.06),
            (0, 2, 0.08, 0.24),
            (1, 2, 0.06, 0.18),
            (1, 3, 0.04, 0.12),
            (0, 3, 0.03, 0.1),
        ],
        4,
    )
    return c
