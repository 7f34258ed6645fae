"""Figures, animations and the HTML page, from stored results. Every plot takes an Axes."""

from animatry.report.archives import plot_archive, plot_behaviours
from animatry.report.descent import plot_lineage, plot_species
from animatry.report.fronts import plot_front
from animatry.report.networks import draw_network
from animatry.report.plots import plot_champions, plot_generations
from animatry.report.scenes import draw_frame, save_gif, time_lapse
from animatry.report.surveys import write_survey
from animatry.report.sweeps import plot_sweep

__all__ = [
    "draw_frame",
    "draw_network",
    "plot_archive",
    "plot_behaviours",
    "plot_champions",
    "plot_front",
    "plot_generations",
    "plot_lineage",
    "plot_species",
    "plot_sweep",
    "save_gif",
    "time_lapse",
    "write_survey",
]
