"""The class that a kind of controller is written as."""

from typing import Any

import numpy as np

from animatry.brains.architecture import Architecture
from animatry.brains.blueprint import Blueprint
from animatry.brains.cohort import Cohort
from animatry.brains.genes import Bytes
from animatry.brains.genotypes import genome_of
from animatry.brains.phenotype import Phenotype
from animatry.brains.stepper import alone
from animatry.brains.traced import TracedBrain

_SOWN_EVERY = 500  # bytes, in a random genome


class Brain(Blueprint):
    """A kind of controller: its genes and its step. Subclass it; annotated fields are settings.

    Write `start` and `step` for one controller in one episode, in NumPy, with `np.where` in place
    of `if` on genes, fields and inputs. They are compiled, as a task's `sense` and `act` are.
    """

    def architecture(self, inputs: int, outputs: int) -> Architecture:
        """The shapes of its genes and units, for a task with so many inputs and outputs."""
        return Architecture.of(self, inputs, outputs)

    def draws_noise(self, inputs: int, outputs: int) -> bool:
        """Whether a controller's score may vary on the very same episode."""
        return not self.embodied and alone(TracedBrain.of(self.random(inputs, outputs))).noisy

    def build(self, inputs: int, outputs: int, /, **genes: Any) -> Phenotype:
        """One controller, from a value for each gene. One number fills a whole gene."""
        form = self.architecture(inputs, outputs)
        return Phenotype(form, genome_of(form, genes))

    def random(self, inputs: int, outputs: int, count: int = 1, seed: int = 0) -> Cohort:
        """Controllers whose genes are uniform within their ranges, and keep their ties."""
        form, rng = self.architecture(inputs, outputs), np.random.default_rng(seed)
        if not form.has_bytes:
            return Cohort.at(form, rng.uniform(-1, 1, (count, form.coordinates.size)))
        (gene,) = (gene for gene in form.genes.values() if isinstance(gene, Bytes))
        genomes = rng.integers(256, size=(count, gene.initial), dtype=np.uint8)
        for first in range(0, gene.initial - len(gene.motif), _SOWN_EVERY):
            genomes[:, first : first + len(gene.motif)] = list(gene.motif)
        return Cohort(form, genomes.ravel(), np.arange(count + 1) * gene.initial)
