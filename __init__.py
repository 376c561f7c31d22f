"""The installed package: `from treelens.core import TreeClassifier, TreeRegressor`."""

import sys
from pathlib import Path

# The code imports itself as `core`, the one name that the kernels' cache records. Last on the
# path, this folder hides none of the user's own modules.
sys.path.append(str(Path(__file__).parent))
