"""How hard hypothesis tries. HYPOTHESIS_PROFILE picks a profile; each draws the same every run."""

import os

from hypothesis import HealthCheck, Phase, settings

EXAMPLES = 30

settings.register_profile(
    "quick",
    max_examples=EXAMPLES,
    derandomize=True,
    deadline=None,  # no test is timed
    suppress_health_check=[HealthCheck.too_slow],
)
quick = settings.get_profile("quick")
settings.register_profile("thorough", quick, max_examples=10 * EXAMPLES)
settings.register_profile("verify", quick, max_examples=100 * EXAMPLES)
# Hundreds of mutants each run the tests, and nobody reads the smallest example that kills one.
settings.register_profile("mutants", quick, max_examples=8, phases=[Phase.explicit, Phase.generate])
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))
