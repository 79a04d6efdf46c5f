"""bob.learn.em's side of the JFA row: peer_bob.py STATS RANK-V RANK-U ITERATIONS RELEVANCE OUT."""

import sys

import numpy as np
from bob.learn.em import GMMMachine, GMMStats, JFAMachine


def train(stats, rank_v, rank_u, iterations, relevance, out):
    stored = np.load(stats)
    records = stored["records"].astype(float)
    gaussians, dim = records.shape[1], records.shape[2] - 1
    ubm = GMMMachine(gaussians)  # The statistics are centred and whitened already.
    ubm.means, ubm.variances = np.zeros((gaussians, dim)), np.ones((gaussians, dim))
    sessions = [GMMStats(gaussians, dim) for _ in records]
    for session, record in zip(sessions, records):
        session.n, session.sum_px, session.t = record[:, 0].copy(), record[:, 1:].copy(), record[:, 0].sum()
    jfa = JFAMachine(
        r_U=int(rank_u), r_V=int(rank_v), em_iterations=int(iterations), relevance_factor=float(relevance), ubm=ubm
    )
    jfa.fit(sessions, stored["speakers"])
    shape = gaussians, dim, -1
    np.savez(out, V=jfa.V.reshape(shape), U=jfa.U.reshape(shape), D=jfa.D.reshape(gaussians, dim))


if __name__ == "__main__":
    train(*sys.argv[1:])
