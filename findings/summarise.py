"""The small tables and the figures behind docs/findings.md, from the experiments' results.

python -m findings.summarise [RESULTS]

It summarises whichever of the experiments are in that folder.
"""

import json
import shutil
import sys
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pandas as pd

import animatry
from animatry.measures import controller_phi, statistics
from animatry.measures.statistics import Interval
from animatry.report import plot_champions
from animatry.report.plots import plot_band
from animatry.report.style import GREY, PALETTE, RC, colours, panels
from animatry.studies.reaching.figures import PAPER
from animatry.studies.reaching.published import ATTEMPTS, PUBLISHED
from animatry.studies.vehicles import VehiclesStudy, phi_claims
from examples.best_predictor import speeds, velocity
from findings import crossing, joint_analysis, tracking

HERE = Path(__file__).parent
# As in vehicles.toml: a count keeps the neurons that only settle, and an intervention does not.
OTHER_PHIS = {
    "counted": {"tpm": "counted", "settling": "kept"},
    "surrogate": {"tpm": "surrogate", "settling": "kept"},
    "interventional": {"tpm": "interventional"},
    "counted, IIT 4.0": {"tpm": "counted", "settling": "kept", "measure": "iit4"},
    "interventional, IIT 4.0": {"tpm": "interventional", "measure": "iit4"},
}


def save(name, table):
    (HERE / "tables").mkdir(exist_ok=True)
    table.to_csv(HERE / "tables" / f"{name}.csv", index=False, float_format="%.4g")


def show(name, figure):
    figure.savefig(HERE.parent / "docs" / "figures" / f"{name}.png", dpi=110)


def copy(results, name, target):
    figures = HERE.parent / "docs" / "figures"
    shutil.copyfile(results.folder / "figures" / f"{name}.png", figures / f"{target}.png")


def verdicts(results):
    claims = pd.DataFrame(json.loads((results.folder / "claims.json").read_bytes()))
    save(
        f"{results.name}_claims",
        claims[["id", "estimate", "low", "high", "verdict", "papers_test"]],
    )


def over_generations(ax, results, values, label):
    """`values` has one for each stored individual. Each run counts once."""
    table = results.individuals.assign(value=values)
    for name, colour in colours(results.conditions).items():
        runs = table[table["condition"] == name].pivot_table("value", "generation", "run")
        if not runs.empty:
            plot_band(ax, runs, colour, name)
    ax.set(xlabel="generation", ylabel=label)


def reaching(results):
    verdicts(results)
    save("reaching_champions", results.champions)
    for name in "beside_the_paper", "controls", "loops_and_size", "comparisons":
        save(f"reaching_{name}", results.table(name))
    figure, axes = panels(1, 4, (2.9, 2.7))
    for ax, column in zip(axes, ("1_hit", "5_hit"), strict=False):
        plot_champions(results, column, ax, ATTEMPTS).set_ylabel(f"{column} (attempts of 100)")
        ax.plot(np.arange(4) + 0.3, PUBLISHED[column], label="the paper", **PAPER)
    for ax, column in zip(axes[2:], ("on_target", "travel"), strict=True):
        plot_champions(results, column, ax)
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper left")
    show("reaching", figure)
    copy(results, "fig8-loops", "reaching-loops")


def readings(results):
    """Reaching's readings, from the shorter experiment that findings/reaching.toml describes."""
    for name in "energy_strength", "readings_effects", "readings_claims":
        save(f"reaching_{name}", results.table(name))
    copy(results, "energy-strength", "reaching-energy")
    copy(results, "readings", "reaching-readings")


def vehicles(results):
    """From a folder that was run with --readings."""
    verdicts(results)
    for name in "table1", "phi_by_generation", "readings_effects", "readings_claims":
        save(f"vehicles_{name}", results.table(name))
    by_order = VehiclesStudy(regress_on="order").claims(results)
    rows = [(c.id, *c.interval, c.verdict) for c in by_order if "falls" in c.id]
    save("vehicles_by_order", pd.DataFrame(rows, columns=["id", *Interval._fields, "verdict"]))
    save("vehicles_other_phis", other_phis(results))
    save("vehicles_settling_left_out", settling_left_out(results))

    shown = {
        "reading / 100 (the default)": results,
        "reading / 1024": results.readings["inputs-over-1024"],
        "raw reading": results.readings["raw-inputs"],
        "settling neurons left out": results.readings["settling-left-out"],
    }
    figure, axes = panels(2, 4, (2.9, 2.4), sharey="row")
    for (title, each), (phi, coverage) in zip(shown.items(), axes.reshape(2, 4).T, strict=True):
        over_generations(phi, each, each.individuals["phi_iit3"], "counted IIT 3.0 Φ")
        over_generations(coverage, each, each.individuals["phi_coverage"], "its coverage")
        phi.set_title(title)
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    show("vehicles", figure)


def settling_left_out(results):
    """The falls in Φ under that reading for all the runs, where the reading itself has fewer."""
    parts = []
    for (kind, run), rows in results.individuals.groupby(["condition", "run"]):
        stored = results.networks(kind, run)
        measured = pd.MultiIndex.from_frame(rows[["generation", "rank"]])
        held = pd.MultiIndex.from_arrays([stored.generation, stored.rank])
        stored = stored.where(held.isin(measured) & ~held.duplicated())
        phi = controller_phi(
            results.task(kind), stored.networks, steps=1000, tpm="counted", settling="left_out"
        )
        columns = {"generation": stored.generation, "rank": stored.rank, "phi": np.asarray(phi)}
        parts.append(pd.DataFrame(columns).assign(condition=kind, run=run))
    claims = phi_claims.falls(pd.concat(parts, ignore_index=True))
    rows = [(c.id, *c.interval, c.verdict) for c in claims]
    return pd.DataFrame(rows, columns=["id", *Interval._fields, "verdict"])


def other_phis(results, best=5):
    """Each way of taking Φ, for the best few vehicles of each run's first and last generation."""
    parts = []
    for kind, run in results.champions[["condition", "run"]].itertuples(index=False):
        stored = results.networks(kind, run)
        stored = stored.where(np.isin(stored.generation, (0, 1000)) & (stored.rank < best))
        values = {
            name: np.asarray(controller_phi(results.task(kind), stored.networks, steps=1000, **way))
            for name, way in OTHER_PHIS.items()
        }
        parts.append(pd.DataFrame(values).assign(type=kind, run=run, generation=stored.generation))
    table, rows = pd.concat(parts), []
    for name in OTHER_PHIS:
        means = table.pivot_table(name, ["type", "run"], "generation")
        rho = table[name].corr(table["counted"], method="spearman")
        for kind in results.conditions:
            first, last = means[0][kind], means[1000][kind]
            rows.append(
                (name, kind, first.mean(), last.mean(), *statistics.mean(last - first), rho)
            )
    names = ["phi", "type", "first", "last", "change", "low", "high", "rank_r_with_counted"]
    return pd.DataFrame(rows, columns=names)


def animats(results):
    verdicts(results)
    save("animats_beside_the_authors", results.table("beside_the_authors"))
    copy(results, "evolution", "animats")


def crossed(results):
    changes = crossing.changes(results)
    save("crossed_cells", crossing.cells(changes))
    save("crossed_effects", crossing.effects(changes))
    show("crossed", crossing.figure(changes))


def gaussian(results):
    champions = tracking.champions(results)
    save("gaussian_champions", champions)
    save("gaussian_correlations", tracking.correlations(champions))
    show("gaussian", tracking.figure(champions))


def maze(results):
    verdicts(results)
    copy(results, "endings", "maze")


def predictability(results):
    verdicts(results)
    copy(results, "isp", "predictability")


def predictor(results):
    """From examples/best_predictor/experiment.toml. The best run is chosen by validation."""
    arms = [results.champion(run=run) for run in results.champions["run"]]
    best = results.champions["validation_fitness"].argmax()
    by_speed = speeds.by_speed(arms)
    save("predictor_by_speed", by_speed.reset_index())
    verdicts = speeds.verdicts(by_speed).reset_index(drop=True)
    save("predictor_champions", results.champions.join(verdicts))
    true, acting, watching, by_chance = velocity.signals(arms[best])
    decoding = velocity.decoding(arms[best], true, acting, watching, by_chance)
    save("predictor_decoding", decoding.reset_index(names="brain"))
    save("predictor_clamping", velocity.clamping(arms[best]).reset_index(names="units"))

    figure, (ax, *scatters) = panels(1, 3, (3.5, 3.1))
    extrapolator, fixed, *runs = (column for _, column in by_speed.items())
    ax.plot(extrapolator, color="black", label="scripted extrapolator")
    ax.plot(extrapolator / 2, ":", color="black", label="half of that")
    ax.plot(fixed, color=PALETTE[2], label=f"best fixed {fixed.name}")
    ax.plot(runs.pop(best), "o-", color=PALETTE[0], markersize=3, label="the shipped arm")
    others = ax.plot(pd.concat(runs, axis=1), color=PALETTE[1], linewidth=0.8, zorder=1)
    others[0].set_label("the other runs")
    ax.set(xlabel="target's speed (times the usual)", ylabel="share of steps on target")
    figure.legend(loc="outside upper left", ncols=5)
    actual, read = velocity.decoded(velocity.units_of(arms[best], watching), true)
    for axis, (ax, name) in enumerate(zip(scatters, "xy", strict=True)):
        ax.plot(actual[:, axis], read[:, axis], ".", color=PALETTE[0], markersize=1.5, alpha=0.3)
        ax.axline((0, 0), slope=1, color=GREY, linewidth=0.8)
        ax.set(xlabel=f"target's velocity along {name} (px a step)", ylabel="read from the units")
    show("predictor", figure)


def joint(results):
    save("joint_champions", results.champions)
    champions, individuals = joint_analysis.labelled(results.champions), results.individuals
    save("joint_cells", joint_analysis.cells(champions))
    save("joint_effects", joint_analysis.effects(champions))

    figure, axes = panels(1, 4, (2.9, 2.7))
    over_generations(axes[0], results, individuals["on_target"], "share of steps on target")
    over_generations(axes[1], results, individuals["travel"], "travel (px a step)")
    over_generations(axes[2], results, individuals["caused_iit3"], "interventional IIT 3.0 Φ")
    for name, group in champions[champions["delayed"]].groupby("condition"):
        colour = colours(results.conditions)[name]
        axes[3].plot(group["edge"], group["caused_iit3"], "o", color=colour, markersize=3.5)
    axes[3].set(xlabel="edge over the decoy", ylabel="champion's interventional Φ")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)
    show("joint", figure)


if __name__ == "__main__":
    folder = Path(sys.argv[1] if sys.argv[1:] else "results")
    (HERE.parent / "docs" / "figures").mkdir(exist_ok=True)
    papers = reaching, readings, vehicles, animats, maze, predictability
    with mpl.rc_context(RC):
        for summary in *papers, crossed, predictor, joint, gaussian:
            if (path := folder / summary.__name__).is_dir():
                summary(animatry.load(path))
