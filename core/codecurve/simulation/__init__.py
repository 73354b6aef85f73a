"""Seeded, simulated studies whose truth is known. They make the demos, and feed the tests and benchmarks."""

from codecurve.simulation.recipes import Code, Recipe, many_codes, recipe
from codecurve.simulation.studies import Simulation, simulate

__all__ = ["Code", "Recipe", "Simulation", "many_codes", "recipe", "simulate"]
