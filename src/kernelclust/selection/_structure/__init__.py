"""The parts of `structure_test`."""
