"""The tiny profile's units, which move one byte or one coefficient at a time."""
