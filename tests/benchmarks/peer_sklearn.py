"""scikit-learn's side of the UBM and SVM rows: `ubm FRAMES GAUSSIANS ITERATIONS OUT`, or
`svm DIR COST OUT [checked]`.
"""

import sys

import numpy as np
import sklearn


def ubm(frames, gaussians, iterations, out):
    from sklearn.mixture import GaussianMixture

    mixture = GaussianMixture(
        int(gaussians), covariance_type="diag", max_iter=int(iterations), init_params="k-means++", random_state=0
    ).fit(np.load(frames))
    np.savez(out, weights=mixture.weights_, means=mixture.means_, variances=mixture.covariances_)


def svm(directory, cost, out, checked=""):
    from sklearn.svm import SVC

    sklearn.set_config(assume_finite=not checked)  # By default, every fit searches the whole kernel for NaN.
    gram, background, targets = (np.load(f"{directory}/{name}.npy") for name in ("gram", "background", "targets"))
    size = len(gram)
    kernel = np.empty((size + 1, size + 1))  # Made once: only its last row and column depend on the speaker.
    kernel[:size, :size] = gram
    labels = np.r_[np.zeros(size, int), 1]
    coefficients = np.zeros((len(targets), size + 1), np.float32)
    biases = np.zeros((len(targets), 1), np.float32)
    for index, (target, cross) in enumerate(zip(targets, targets @ background.T)):
        kernel[size] = kernel[:, size] = np.r_[cross, target @ target]
        machine = SVC(kernel="precomputed", C=float(cost), class_weight={0: 1 / size, 1: 1}).fit(kernel, labels)
        coefficients[index, machine.support_], biases[index] = machine.dual_coef_[0], machine.intercept_
    np.save(out, np.hstack([coefficients[:, :size] @ background + coefficients[:, size:] * targets, biases]))


if __name__ == "__main__":
    sklearn.set_config(assume_finite=True)
    {"ubm": ubm, "svm": svm}[sys.argv[1]](*sys.argv[2:])
