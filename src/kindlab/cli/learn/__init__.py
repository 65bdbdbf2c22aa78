"""The commands with which a learner works through a lab."""
