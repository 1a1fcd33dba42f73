"""Scenarios: regression tests in YAML, run through the same signed path as real commands."""

from authority.scenarios.loading import load_scenarios
from authority.scenarios.model import Scenario
from authority.scenarios.runner import Miss, Result, run_scenario

__all__ = ["Miss", "Result", "Scenario", "load_scenarios", "run_scenario"]
