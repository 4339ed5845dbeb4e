import os

import pytest


def lacking(what):
    """Skips the test on a machine that lacks something; CI must lack nothing."""
    if os.environ.get("CI") == "true":
        pytest.fail(f"{what}; .ci/setup prepares the machine")
    pytest.skip(what)
