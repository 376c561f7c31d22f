from tests.engines import postgres, run  # noqa: F401
