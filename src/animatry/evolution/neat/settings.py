"""NEAT's settings and their presets."""

from typing import Any, Literal

from pydantic import Field

from animatry.brains.network.activations import Activation
from animatry.evolution.optimiser import Optimiser

ANJI: dict[str, Any] = {
    "population": 100,
    "selection": "population",
    "survival": 0.2,
    "ties": "smaller",
    "elite_species": 1,
    "stagnation": 0,
    "restart": 0,
    "crossover": 0.75,
    "blend": 0.0,
    "species": 0,
    "threshold": 0.25,
    "excess": 1.0,
    "disjoint": 1.0,
    "common": 0.4,
    "rates": "per_gene",
    "remove_connection": 0.01,
    "remove_below": 100.0,
    "remove_neuron": 0.0,
    "add_connection": 0.02,
    "add_neuron": 0.01,
    "add_bias": 0.02,
    "split": "replace",
    "fan_in": 0,
    "activations": (),
    "timing": "best_guess",
    "prune": True,
    "weight_rate": 0.75,
    "weight_sigma": 1.5,
    "weight_decades": 0.0,
    "weight_limit": 10.0,
    "max_hidden": 32,
    "max_connections": 256,
}
"""Table 1 of Kang, Anand and Choe (2024) as ANJI 2.01 reads it, with caps on a genome's size."""


class NeatSettings(Optimiser):
    """All of `Neat` but its search, whose parts read these."""

    preset: Literal["default", "anji"] = "default"
    """Where the settings that you do not give come from. `anji` takes them from Table 1 of the
    reaching paper, as the program ANJI reads it. It also has sigmoid neurons and no biases, unless
    the controller says otherwise."""
    population: int = Field(60, ge=4, le=1_000_000)
    """The number of genomes in each generation."""

    selection: Literal["species", "population"] = "species"
    """How parents are chosen. With `species`, the best of each species breed, and offspring are
    shared among the species by rank. Only a species' best genome lives on, and new genomes are
    compared with it. `population` is ANJI's rule. The best of each species, and then the best by
    fitness divided by their species' size, both breed and live on. Offspring are shared by fitness
    itself, and new genomes are compared with each species' founder."""
    survival: float = Field(0.12, gt=0, le=0.5)
    """The share of genomes that breed. No more than this share live on unchanged."""
    ties: Literal["smaller", "older"] = "smaller"
    """Which of two equally fit genomes wins. If they are also the same size, the older does."""
    elite_species: int = Field(1, ge=1)
    """A species of at least this many genomes is sure to keep its best one."""
    stagnation: int = Field(25, ge=0)
    """A species dies after this many generations without improving on its best fitness, unless it
    is one of the best two. With 0, none dies in this way."""
    restart: int = Field(20, ge=0)
    """The run starts afresh after this many generations without a new best fitness. With 0, it
    never does. It waits longer after a long climb and after each restart, and `best` still offers
    the best genome from before. A run never restarts if its fitness is noisy, or if it began from
    saved networks."""
    crossover: float = Field(0.45, ge=0, le=1)
    """The share of offspring that have two parents. The rest are copies of one. All of them then
    mutate."""
    blend: float = Field(0.5, ge=0, le=1)
    """The share of crossovers that blend the weights which both parents have. These go to a random
    point on the line through both parents, no further from the fitter than twice the distance
    between them, and then get a tenth of the usual noise. The other crossovers take each weight
    from one parent or the other."""

    species: int = Field(3, ge=0, le=1000)
    """The number of species to aim for, by adapting `threshold`. With 0, the threshold stays
    fixed."""
    threshold: float = Field(1.0, gt=0, le=1000)
    """How similar the genomes of a species are. A genome joins the oldest species whose
    representative is at a distance of less than this. `excess`, `disjoint` and `common` define that
    distance."""
    excess: float = Field(1.0, ge=0, le=1000)
    """How much excess genes count in the distance between two genomes. They are the genes that are
    newer than all of the other genome's, taken as a share of the genes."""
    disjoint: float = Field(1.0, ge=0, le=1000)
    """How much disjoint genes count in that distance. They are the other genes that only one of the
    genomes has, also taken as a share."""
    common: float = Field(0.25, ge=0, le=1000)
    """How much the genes that both genomes have count in that distance, by the mean difference of
    their values."""

    rates: Literal["per_genome", "per_gene"] = "per_genome"
    """What the five rates of adding and removing mean. With `per_genome`, each counts changes to an
    offspring. With `per_gene`, as in ANJI, each is a chance for every gene or every absent
    connection, so larger genomes grow faster."""
    remove_connection: float = Field(0.3, ge=0, le=1)
    """The rate at which connections are removed, if their weight is 0. Stronger ones are removed
    less often, as `remove_below` says."""
    remove_below: float = Field(100.0, gt=0)
    """Only connections that are weaker than this can be removed. A connection's chance of removal
    is multiplied by max(0, 1 − |weight| / this)²."""
    remove_neuron: float = Field(0.3, ge=0, le=1)
    """The rate at which hidden neurons are removed, with their connections."""
    add_connection: float = Field(0.75, ge=0, le=1)
    """The rate at which connections are added. A new weight is drawn evenly from −1 to 1."""
    add_neuron: float = Field(0.25, ge=0, le=1)
    """The rate at which neurons are added. Each splits a connection, as `split` says."""
    add_bias: float = Field(0.04, ge=0, le=1)
    """The rate at which neurons gain a bias, which is drawn evenly from −1 to 1, or lose the one
    that they have. The first networks have none, which keeps them symmetric until a bias pays."""
    split: Literal["beside", "replace"] = "beside"
    """What becomes of a connection that a new neuron splits. With `beside` it stays, and the new
    neuron's weights and bias are Gaussian, with a standard deviation of `weight_sigma`. With
    `replace` it goes, and the new neuron has a weight of 1 in and the old weight out."""
    fan_in: int = Field(4, ge=0, le=10_000)
    """About this many inputs also feed each new neuron, if the task has so many."""
    activations: tuple[Activation, ...] = ()
    """Each new hidden neuron draws its activation function from these. If there are none, it takes
    the controller's."""
    timing: Literal["inherited", "best_guess"] = "inherited"
    """Which connections of a recurrent network are delayed by a step. With `inherited`, each is
    born immediate or delayed, and stays so. With `best_guess`, ANJI's rule decides from the
    network's shape, and the first update is primed as in ANJI."""
    prune: bool = True
    """Whether offspring lose the neurons and connections that lie on no path from an input to an
    output."""
    max_hidden: int = Field(128, ge=0, le=10_000)
    """No mutation takes a genome past this many hidden neurons."""
    max_connections: int = Field(4096, ge=1, le=100_000)
    """No mutation takes a genome past this many connections. If wiring every input to every output
    would take more, the first networks have a random sample of half this many."""

    weight_rate: float = Field(0.75, ge=0, le=1)
    """The chance that each of an offspring's weights and biases gets Gaussian noise."""
    weight_sigma: float = Field(3.0, ge=0, le=1000)
    """The largest standard deviation of that noise."""
    weight_decades: float = Field(1.25, ge=0, le=10)
    """Each offspring draws its own standard deviation, evenly on a logarithmic scale, from this
    many powers of ten below `weight_sigma`."""
    weight_limit: float = Field(30.0, gt=0, le=1e6)
    """A changed weight or bias is clipped to within this of 0."""

    def model_post_init(self, context: Any) -> None:
        if self.preset == "anji":
            # They stay unset, so that `replace` can change the preset.
            vars(self).update({name: ANJI[name] for name in ANJI.keys() - self.model_fields_set})

    def _usual_shape(self) -> dict[str, Any]:
        anji = {"biases": False, "activation": "sigmoid", "output_activation": "sigmoid"}
        return {"hidden": 0} | (anji if self.preset == "anji" else {})
