"""A dense float32 rollout: jitted, scanned over steps, and vmapped over networks."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

from benchmarks.peers import (
    DELAY,
    FORE,
    HIT,
    LIMIT,
    NEAR,
    PICKUP,
    SLOPE,
    SPEED,
    STEPS,
    STICK,
    UPPER,
)


def _layer(weights, values, unrolled):
    """Episodes are the last axis. Small products can be quicker as sums that XLA fuses."""
    if unrolled:
        return jax.nn.sigmoid(SLOPE * sum(weights[:, i, None] * x for i, x in enumerate(values)))
    return jax.nn.sigmoid(SLOPE * (weights @ jnp.stack(values)))


def _rollout(start, to_hidden, to_output, unrolled):
    x0, y0, vx, vy, handle_x, handle_y, theta1, theta2 = start

    def step(state, time):
        theta1, theta2, c, s, x, y, moved_x, moved_y, held, run, memory, totals = state

        def from_hand(dx, dy):
            angle = jnp.arctan2(dy * c - dx * s, dx * c + dy * s)
            return [jnp.sqrt(dx * dx + dy * dy) / 256, angle / jnp.pi]

        inputs = [
            theta1 / jnp.pi,
            theta2 / jnp.pi,
            *from_hand(x0 + vx * time - x, y0 + vy * time - y),
        ]
        inputs += [jnp.where(held, 0, value) for value in from_hand(handle_x - x, handle_y - y)]
        inputs += [f.astype(x.dtype) for f in (abs(theta1) >= LIMIT, abs(theta2) >= LIMIT, run > 0)]
        if len(memory):
            memory = _layer(to_hidden, [*inputs, *memory], unrolled)
        first, second = _layer(to_output, [*inputs, *memory], unrolled)
        theta1 = jnp.clip(theta1 + (2 * first - 1) * SPEED, -LIMIT, LIMIT)
        theta2 = jnp.clip(theta2 + (2 * second - 1) * SPEED, -LIMIT, LIMIT)
        c, s, length = jnp.cos(theta1 + theta2), jnp.sin(theta1 + theta2), FORE + STICK * held
        dx = UPPER * jnp.cos(theta1) + length * c - x
        dy = UPPER * jnp.sin(theta1) + length * s - y
        grasped = ~held & ((x + dx - handle_x) ** 2 + (y + dy - handle_y) ** 2 <= PICKUP**2)
        x, y = x + dx + STICK * c * grasped, y + dy + STICK * s * grasped
        off_x, off_y = x - x0 - vx * (time + 1), y - y0 - vy * (time + 1)
        squared = (off_x - vx * DELAY) ** 2 + (off_y - vy * DELAY) ** 2
        touch, near = squared <= HIT**2, off_x**2 + off_y**2 <= NEAR**2
        run, turned = (run + 1) * touch, dx * moved_x + dy * moved_y < -1e-6
        gains = squared, jnp.sqrt(dx * dx + dy * dy), touch, run == 5, turned, near
        gains += (near * (off_x * vx + off_y * vy),)
        totals = tuple(total + gain for total, gain in zip(totals, gains, strict=True))
        return (theta1, theta2, c, s, x, y, dx, dy, held | grasped, run, memory, totals), None

    c, s, zero = jnp.cos(theta1 + theta2), jnp.sin(theta1 + theta2), jnp.zeros_like(x0)
    x, y = UPPER * jnp.cos(theta1) + FORE * c, UPPER * jnp.sin(theta1) + FORE * s
    memory = jnp.zeros((len(to_hidden), len(x0)))
    state = theta1, theta2, c, s, x, y, zero, zero, zero > 0, zero, memory, (zero,) * 7
    return jax.lax.scan(step, state, jnp.arange(STEPS, dtype=x0.dtype))[0][-1]


def dense_jax(networks, starts, unrolled):
    """For one hidden layer, whose connections among itself are the delayed ones."""
    size = networks[0].neurons
    dense = np.zeros((len(networks), size, size), np.float32)
    for matrix, network in zip(dense, networks, strict=True):
        matrix[network.target, network.source] = network.weight
    dense = jnp.asarray(dense[:, :, np.r_[:9, 11:size]])
    run = jax.jit(jax.vmap(partial(_rollout, unrolled=unrolled), (None, 0, 0)))
    start = jnp.asarray(starts.T, jnp.float32)
    return lambda: np.asarray(run(start, dense[:, 11:], dense[:, 9:11])[0]) / STEPS
