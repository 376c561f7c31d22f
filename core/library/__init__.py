"""The Python interface: the fitted `Model`, and the ways to get one."""
