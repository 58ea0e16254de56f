import pytest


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
