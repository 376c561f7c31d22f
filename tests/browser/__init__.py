"""A package, so that the browser and the server stop when its tests are done."""
