"""Continuous-time recurrent neural networks (Beer 1995)."""

from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from animatry.brains.brain import Brain
from animatry.brains.genes import Gene, Genes
from animatry.lanes import logistic, rounded
from animatry.lanes.state import State

Range = tuple[float, float]


class Ctrnn(Brain):
    """A continuous-time recurrent neural network, whose neurons each have their own time constant.

    τ·dy/dt = −y + Σ w·o + I, with o = σ(gain·(y + bias)), by Euler's steps from y = 0.

    The neurons are any sensors, then the interneurons, then a motor for each output. The outputs
    are the motors' o. Weights are indexed (to, from).
    """

    name: ClassVar[str] = "ctrnn"
    units: ClassVar[tuple[str, ...]] = ("y",)
    output_range: ClassVar[Range] = (0.0, 1.0)

    hidden: int = Field(3, ge=0, le=1000)
    """The number of interneurons, which are neither sensors nor motors."""
    wiring: Literal["full", "layered"] = "full"
    """With `full`, the interneurons and motors all feed each other, and all weigh the inputs. With
    `layered`, only interneurons weigh the inputs, and they feed each other and the motors."""
    sensors: bool = False
    """Whether each input drives a neuron of its own, whose output is weighed in its place. These
    neurons share a time constant, a bias and a gain."""
    mirror: bool = False
    """Whether the network is the same when each layer is reversed, left for right."""
    dt: float = Field(1.0, gt=0)
    """The time that passes in a step."""
    tau: Range = (1.0, 10.0)
    """The range of the time constants. None may be less than `dt`."""
    bias: Range = (-5.0, 5.0)
    """The range of the biases."""
    weight: Range = (-5.0, 5.0)
    """The range of the weights."""
    gain: Range = (1.0, 1.0)
    """The range of the gains."""
    sensor_bias: Range = (-4.0, -2.0)
    """The range of the sensors' bias."""
    sensor_gain: Range = (1.0, 5.0)
    """The range of the sensors' gain."""

    @model_validator(mode="after")
    def _can_be_stepped(self) -> Self:
        for name in "tau", "bias", "weight", "gain", "sensor_bias", "sensor_gain":
            if getattr(self, name)[0] > getattr(self, name)[1]:
                raise ValueError(f"{name} is a range from low to high, not {getattr(self, name)}")
        if self.tau[0] < self.dt:
            raise ValueError(
                f"a time constant of {self.tau[0]} is less than dt = {self.dt}, so Euler's steps "
                "would overshoot. Lower dt, or raise tau"
            )
        if self.wiring == "layered" and not self.hidden:
            raise ValueError("layered wiring needs at least one interneuron in `hidden`")
        return self

    def genes(self, inputs: int, outputs: int) -> dict[str, Gene]:
        sensors, n = inputs * self.sensors, self.hidden + outputs
        own = np.arange(n)
        opposite = np.r_[own[: self.hidden][::-1], own[self.hidden :][::-1]] if self.mirror else own
        fed = self.hidden if self.wiring == "layered" else n

        def of_neurons(usual: Range, of_sensors: Range) -> Gene:
            low, high = np.transpose([of_sensors] * sensors + [usual] * n)
            return Gene(sensors + n, low, high, tie=[n] * sensors + [*np.minimum(own, opposite)])

        def of_links(to: Any, origin: Any) -> Gene:
            labels = np.arange(len(to) * len(origin)).reshape(len(to), len(origin))
            return Gene(labels.shape, *self.weight, tie=np.minimum(labels, labels[to][:, origin]))

        return {
            "w_in": of_links(opposite[:fed], np.arange(inputs)[:: -1 if self.mirror else 1]),
            "w": of_links(opposite, opposite[:fed]),
            "tau": of_neurons(self.tau, self.tau),
            "bias": of_neurons(self.bias, self.sensor_bias),
            "gain": of_neurons(self.gain, self.sensor_gain),
        }

    def start(self, g: Genes) -> dict[str, Any]:
        return {"y": np.zeros(g.tau.shape), "rate": self.dt / g.tau}

    def step(self, g: Genes, s: State, x: Any) -> Any:
        sensors, (n, fed) = len(x) * self.sensors, g.w.shape
        o = logistic(g.gain * (rounded(s.y) + g.bias))
        sensed = g.w_in @ (o[:sensors] if self.sensors else x)
        recurrent = g.w @ o[sensors : sensors + fed]
        drive = [x] * self.sensors + [recurrent[:fed] + sensed] + [recurrent[fed:]] * (fed < n)
        s.y += s.rate * (np.concatenate(drive) - rounded(s.y))
        motors = slice(sensors + self.hidden, None)
        return logistic(g.gain[motors] * (rounded(s.y)[motors] + g.bias[motors]))
