"""SciPy's special functions."""

import numpy as np
import scipy.special
from scipy.special import beta as scipy_beta
from scipy.special import binom as scipy_binom
from scipy.special import dawsn as scipy_dawsn
from scipy.special import digamma, erf, erfc, erfcx, expit, gammaln
from scipy.special import erfcinv as scipy_erfcinv
from scipy.special import erfinv as scipy_erfinv
from scipy.special import exp1 as scipy_exp1
from scipy.special import expi as scipy_expi
from scipy.special import gamma as scipy_gamma
from scipy.special import i0 as scipy_i0
from scipy.special import i0e as scipy_i0e
from scipy.special import i1 as scipy_i1
from scipy.special import i1e as scipy_i1e
from scipy.special import iv as scipy_iv
from scipy.special import ive as scipy_ive
from scipy.special import j0 as scipy_j0
from scipy.special import j1 as scipy_j1
from scipy.special import jv as scipy_jv
from scipy.special import k0 as scipy_k0
from scipy.special import k0e as scipy_k0e
from scipy.special import k1 as scipy_k1
from scipy.special import k1e as scipy_k1e
from scipy.special import kv as scipy_kv
from scipy.special import kve as scipy_kve
from scipy.special import poch as scipy_poch
from scipy.special import y0 as scipy_y0
from scipy.special import y1 as scipy_y1
from scipy.special import yv as scipy_yv


def polygamma(order, x):
    return np.result_type(x).type(scipy.special.polygamma(int(order), x))
