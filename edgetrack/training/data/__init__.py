"""Readers of labelled data. All is checked here, before training starts."""
