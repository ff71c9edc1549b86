import pytest

from tests.waits.site import serving


@pytest.fixture(scope="module")
def site():
    with serving() as site:
        yield site
