"""Training the network on labelled footage and stills. Needs the `torch` extra."""
