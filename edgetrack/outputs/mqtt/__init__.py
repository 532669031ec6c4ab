"""Events and counts, published to an MQTT broker through an outbox on disk."""
