"""The limits of an account at a vendor or a model, which all the runs and replicas of one store share."""
