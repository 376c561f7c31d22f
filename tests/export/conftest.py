from tests.engines import postgres, run, spark  # noqa: F401
