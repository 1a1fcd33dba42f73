"""Lets pytest collect scenario files. It does nothing until `scenario_paths` is configured."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from authority.errors import InputError

if TYPE_CHECKING:
    from authority.scenarios import Scenario


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("scenario_paths", "Folders of mandate scenarios to run as tests.", type="paths")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix.lower() in (".yaml", ".yml"):
        folders: list[Path] = parent.config.getini("scenario_paths")
        if any(file_path.resolve().is_relative_to(folder.resolve()) for folder in folders):
            return ScenarioFile.from_parent(parent, path=file_path)
    return None


class ScenarioFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        from authority.scenarios import load_scenarios

        try:
            scenarios = load_scenarios(self.path)
        except InputError as error:
            raise self.CollectError(str(error)) from None
        for scenario in scenarios:
            yield ScenarioItem.from_parent(self, name=scenario.name, scenario=scenario)


class ScenarioItem(pytest.Item):
    def __init__(self, *, scenario: "Scenario", **arguments: Any) -> None:
        super().__init__(**arguments)
        self.scenario = scenario

    def runtest(self) -> None:
        from authority.scenarios import run_scenario
        from mandate.terminal import printable

        try:
            result = run_scenario(self.scenario)
            failure = "" if result else str(result)
        except InputError as error:
            failure = str(error)
        if failure:
            pytest.fail(printable(failure), pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.scenario.line - 1, self.name
