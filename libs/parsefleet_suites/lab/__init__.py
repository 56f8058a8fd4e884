"""The suite `lab`: cases in lanes, whose arms are given an input and return an observation."""
