"""Simulated case-control data, where the features that matter are known."""

import io
import secrets
from dataclasses import replace
from typing import Annotated

import numpy as np
import polars as pl
from pydantic import Field, TypeAdapter

from vimstab.datasets.dataset import Dataset, build_dataset
from vimstab.datasets.encoding import block_slices
from vimstab.datasets.simulations.binary import BinaryModel
from vimstab.datasets.simulations.snp import SnpModel

__all__ = ["BinaryModel", "Simulation", "SnpModel", "model_of", "simulate", "simulated_csv"]

Simulation = Annotated[BinaryModel | SnpModel, Field(discriminator="model")]


def simulate(model: Simulation, draw: int = 0) -> Dataset:
    """A dataset whose `simulation` holds the model, its seed and the truth.

    Another `draw` has the same model and haplotypes, and new people.
    """
    seed = secrets.randbits(53) if model.seed is None else model.seed
    population, people = (
        np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))
        for key in [(0,), (1, draw)]
    )
    names, blocks, truth = model.draw(population, people)
    y = np.repeat([0, 1], [model.cases, model.controls])
    dataset = build_dataset(names, blocks, y, ("case", "control"))
    return replace(dataset, simulation=model.model_dump() | {"seed": seed, "truth": truth})


def model_of(dataset: Dataset) -> Simulation:
    """The model that made a simulated dataset."""
    fields = {name: value for name, value in (dataset.simulation or {}).items() if name != "truth"}
    return TypeAdapter(Simulation).validate_python(fields)


def simulated_csv(dataset: Dataset) -> bytes:
    """A simulated dataset as a file, with the label in the column "class"."""
    order = np.argsort(dataset.source_positions)
    cells = np.empty((dataset.n_features, dataset.n_samples), np.uint8)
    for block in block_slices(*cells.shape):
        cells[block] = dataset.columns.decode(order[block])
    names = (dataset.features[feature] for feature in order)
    table = pl.DataFrame(dict(zip(names, cells, strict=True)))
    file = io.BytesIO()
    table.with_columns(pl.Series("class", dataset.classes).gather(dataset.y)).write_csv(file)
    return file.getvalue()
