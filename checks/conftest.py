"""The checks, and what they share. With REQUIRE_ALL_CHECKS=1, as in .ci/run, a check that would skip fails."""

import os
from pathlib import Path

import pytest

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or importing onnxruntime reports to its makers
CHECKS = Path(__file__).parent
LONGEST_FIRST = ["test_lowest", "test_cache", "test_install", "test_examples", "test_serve", "test_nodes"]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The longest files start first, so that the workers end together."""
    places = {CHECKS / f"{name}.py": place for place, name in enumerate(LONGEST_FIRST)}
    items.sort(key=lambda item: places.get(item.path, len(places)))
    for item in items:
        if item.path.parent == CHECKS:
            item.add_marker("check")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("REQUIRE_ALL_CHECKS") == "1":
        report.outcome = "failed"
        report.longrepr = f"This check cannot run here, and REQUIRE_ALL_CHECKS is 1. {report.longrepr[-1]}"
    return report


@pytest.fixture(scope="session")
def python_with():
    """`python_with(name)` is the Python of an environment that checks/libraries.sh has made in $LIBRARIES."""
    if "LIBRARIES" not in os.environ:
        pytest.skip("Run checks/libraries.sh FOLDER first, and set LIBRARIES=FOLDER.")
    return lambda name: Path(os.environ["LIBRARIES"]).absolute() / name / "bin" / "python"


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    from browsers import start_chromium

    with start_chromium(tmp_path_factory.mktemp("chromium")) as browser:
        yield browser


@pytest.fixture(scope="session")
def firefox(tmp_path_factory):
    from browsers import start_firefox

    with start_firefox(tmp_path_factory.mktemp("firefox")) as browser:
        yield browser
