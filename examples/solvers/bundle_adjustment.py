"""Bundle adjustment with `least_squares` and a sparse Jacobian whose pattern s2sad finds."""

import numpy as np
from scipy.optimize import least_squares

import s2sad

FOCAL_LENGTH = 500.0


def project(cameras, points):
    """A camera is a rotation vector and a translation."""
    angle = np.sqrt(np.sum(cameras[:, :3] ** 2, axis=1, keepdims=True))
    axis = cameras[:, :3] / angle
    along = np.sum(points * axis, axis=1, keepdims=True) * axis
    turned = along + np.cos(angle) * (points - along) + np.sin(angle) * np.cross(axis, points)
    seen = turned + cameras[:, 3:]
    return FOCAL_LENGTH * seen[:, :2] / seen[:, 2:]


def residuals(x, camera_count, which_camera, which_point, pixels):
    cameras = x[: 6 * camera_count].reshape(-1, 6)
    points = x[6 * camera_count :].reshape(-1, 3)
    return (project(cameras[which_camera], points[which_point]) - pixels).ravel()


def main(camera_count=10, point_count=60):
    rng = np.random.default_rng(0)
    cameras = rng.normal([0, 0, 0, 0, 0, 10], 0.3, (camera_count, 6))
    points = rng.normal(size=(point_count, 3))
    which_camera, which_point = np.nonzero(rng.random((camera_count, point_count)) < 0.6)
    pixels = project(cameras[which_camera], points[which_point])
    truth = np.concatenate([cameras.ravel(), points.ravel()])
    fit = least_squares(
        residuals,
        truth + rng.normal(0, 0.02, truth.size),
        jac=s2sad.jacobian(residuals, sparse=True),
        x_scale="jac",
        args=(camera_count, which_camera, which_point, pixels),
    )
    print(f"{fit.jac.nnz} entries in a Jacobian of shape {fit.jac.shape}; cost {fit.cost:.1e}")
    return fit


if __name__ == "__main__":
    main()
